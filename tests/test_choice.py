"""The rule that decides what is exported."""

import pytest
import torch

from steadyhand.assist.trial import Score
from steadyhand.beliefs.choice import Recipe, choose, choose_for_everyone

RECIPES = [Recipe(), Recipe("controls", swaps=1), Recipe("next_state", swaps=1), Recipe("goal", 0.3, 1)]
SPREAD = torch.linspace(-10, 10, 30)


@pytest.mark.parametrize(
    ("means", "recorded", "guessing", "transfer", "why"),
    [
        ((0, 20, 40, 80), 0, False, "goal", "80.0 with it"),
        ((0, 20, 79.5, 80), 0, False, "next_state", "79.5 with it"),
        ((0, 20, 40, 80), 0, True, "controls", "train again"),
        ((0, -5, 40, 80), 0, True, "goal", "80.0 with it"),
        ((0, -5, 0.5, -30), 0, False, "none", "no assistant clearly helped"),
        ((0, 20, 40, 80), 95, False, "none", "recordings average a return of 95.0"),
    ],
)
def test_assistance_is_exported_only_on_evidence(means, recorded, guessing, transfer, why):
    scores = [Score(mean + SPREAD, torch.zeros(30, 1), 0.0, []) for mean in means]
    recipe, reason = choose(RECIPES, scores, recorded + SPREAD, guessing)
    assert recipe.transfer == transfer and why in reason


def test_a_trial_that_was_cut_short_exports_nothing():
    scores = [Score(mean + SPREAD[:3], torch.zeros(3, 1), 0.0, []) for mean in (0, 50, 50, 50)]
    assert choose(RECIPES, scores, SPREAD, False)[0] == Recipe()


@pytest.mark.parametrize(("controls_only", "undone"), [(0, 0), (20, 1)])
def test_a_swap_is_undone_only_if_that_helps_by_itself(controls_only, undone):
    means = (0, controls_only, 0, 80, 70)
    scores = [Score(mean + SPREAD, torch.zeros(30, 1), 0.0, []) for mean in means]
    assert choose([*RECIPES, Recipe("goal", 0.3)], scores, SPREAD, False)[0] == Recipe("goal", 0.3, undone)


@pytest.mark.parametrize(("correct", "alpha"), [((90, 90, 90), 0.1), ((90, 90, 70), 0.3), ((90, 70, 70), 0)])
def test_an_assistant_for_everyone_must_not_harm_a_person_with_correct_beliefs(correct, alpha):
    def tried(means):
        recipes = Recipe(), Recipe("online", 0.3), Recipe("online", 0.1)
        return {
            r: Score(m + SPREAD, torch.zeros(30, 1), 0.0, []) for r, m in zip(recipes, means, strict=True)
        }

    assert choose_for_everyone(tried((0, 50, 80)), tried(correct))[0].alpha == alpha
