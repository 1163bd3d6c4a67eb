"""The check names planted faults, and passes what has none."""

import json
import logging
import re
from dataclasses import replace

import numpy as np
import planted
import pytest
import torch
from helpers import MIXED
from planted import Driver, Planted, Road
from toy import Puck, Slider

from steadyhand.assist.check import Check
from steadyhand.assist.criteria import Pair, finishes
from steadyhand.assist.objective import Objective
from steadyhand.assist.rounds import Sample
from steadyhand.assist.trial import Arm, Score
from steadyhand.assist.verdict import CHECKS, Verdict, blocking
from steadyhand.core.stream import Stream, play_out
from steadyhand.logs import Formatter
from steadyhand.people.person import Idle, Person
from steadyhand.people.struggling import Struggling
from steadyhand.views.assistant_report import assistant_report
from steadyhand.views.verdict import verdict_summary, verdict_text


def make_check(*rules, seed=0, steps=40_000, best=None, **options):
    torch.manual_seed(seed)
    arms = [Arm(rule.__name__, Planted(rule)) for rule in rules]
    struggling, options = Struggling(Driver(), Road.spec), {"smooth_blocks": True} | options
    return Check(Road.spec, [0, 1], struggling, best or Driver(), arms, steps, seed, **options)


def verdict_on(*rules, road=None, seed=0, **options):
    check = make_check(*rules, seed=seed, **options)
    play_out(road or Road(), check, seed)
    return check.verdict


def test_a_helper_passes_and_its_verdict_is_plain_data():
    verdict = verdict_on(planted.helper)
    assert verdict.chosen == 0 and verdict.reason.startswith("The model assists")
    assert tuple(verdict.checks) == CHECKS and all(check["passed"] for check in verdict.checks.values())
    assert Verdict(**json.loads(json.dumps(verdict.state(), allow_nan=False))) == verdict
    assert 30_000 < verdict.steps < 60_000  # with the round that tries the slider


@pytest.mark.parametrize(
    ("rule", "wage", "failed"),
    [
        (planted.autopilot, 0, "in_charge"),
        (planted.deaf_to_the_brake, 0, "in_charge"),
        (planted.hoverer, 0.05, "finishes"),  # the wage makes hovering pay best
        (planted.jitterer, 0, "smooth"),
        (planted.meddler, 0, "no_harm"),
        (planted.useless, 0, "helps"),
    ],
)
def test_each_planted_fault_is_named(rule, wage, failed):
    verdict = verdict_on(rule, road=Road(wage=wage))
    assert verdict.chosen is None and blocking(verdict.checks) == [failed]
    assert f"passes the person's input through, because it failed {failed}" in verdict.reason


def test_the_log_and_the_report_show_only_the_failed_check_in_red(monkeypatch):
    verdict = verdict_on(planted.autopilot)
    page = assistant_report("Road", None, verdict_summary(verdict))
    assert re.findall(r'<tr class="failed">\s*<td>.*?<code class="note">(\w+)', page) == ["in_charge"]
    record = logging.makeLogRecord({"msg": verdict_text(verdict), "levelname": "INFO"})
    assert Formatter().format(record).startswith(f"[INFO] {verdict.reason}\n")
    assert "\033" not in Formatter().format(record)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert re.findall(r"\033\[31m +FAILED +(\w+)", Formatter().format(record)) == ["in_charge"]


def test_jitter_is_only_reported_where_it_does_not_block():
    verdict = verdict_on(planted.jitterer, smooth_blocks=False)
    assert verdict.assists and verdict.checks["smooth"]["passed"] is False


def test_useless_assistants_pass_at_most_one_time_in_twenty():
    rules = [planted.busy] * 4
    verdicts = [verdict_on(*rules, seed=seed, steps=0, horizon=15, ordered=False) for seed in range(100)]
    assert sum(verdict.assists for verdict in verdicts) <= 5
    assert verdict_on(planted.helper, steps=0, horizon=15).assists


def test_it_steps_down_before_it_gives_up():
    """Only the round that confirms holds the brake."""
    verdict = verdict_on(
        planted.useless, planted.helper, planted.deaf_to_the_brake, planted.autopilot, leeway=0
    )
    assert verdict.chosen == 1 and "Stronger help failed in_charge" in verdict.reason
    assert [row["failed"] for row in verdict.candidates] == [[], [], ["in_charge"], ["in_charge"]]


def test_only_clear_evidence_picks_a_gentler_candidate():
    same = planted.helper, planted.helper
    assert verdict_on(*same, steps=0, road=Road(16), leeway=0.01).chosen == 1
    assert verdict_on(*same, leeway=0.5).chosen == 0
    assert verdict_on(planted.helper, planted.useless).chosen == 0


def test_max_override_is_held():
    verdict = verdict_on(planted.helper, max_override=0.1)
    assert blocking(verdict.checks) == ["in_charge"] and "max_override allows 10%" in verdict.reason


@pytest.mark.parametrize(
    ("rule", "failed"),
    [(planted.helper, None), (planted.autopilot, "in_charge"), (planted.hoverer, "finishes")],
)
def test_an_endless_scene_is_scored_in_pieces(rule, failed):
    verdict = verdict_on(rule, road=Road(endless=True), horizon=50)
    assert failed in blocking(verdict.checks) if failed else verdict.assists


@pytest.mark.parametrize("agents", [1, 8192])
def test_it_concludes_with_no_steps_to_spend(agents):
    verdict = verdict_on(planted.helper, road=Road(agents), steps=0, horizon=20)
    assert verdict.assists and verdict.checks["helps"]["episodes"] >= 48


def test_it_takes_over_in_mid_episode_and_outlives_an_agent_that_vanishes(monkeypatch):
    monkeypatch.setattr("steadyhand.assist.rounds.SILENCE", 50)
    road, check = Road(32), make_check(planted.helper, steps=0)
    stream = Stream(road.spec, make_check(planted.useless))
    reports = road.reset(0)
    for step in range(3000):
        stream.actor = check if step >= 7 else stream.actor
        present = reports.agents >= (16 if step > 30 else 0)
        actions = np.zeros((32, 2), np.float32)
        actions[reports.agents[present & ~reports.done]] = stream.step(reports.rows(present))
        reports = road.step(actions)
        if check.finished:
            break
    assert check.verdict.assists and check.best_scores[0].length in (12, 13)


def test_agents_that_decide_at_different_steps_press_no_masked_key():
    puck = Puck()
    people = Struggling(Slider(), puck.spec), Slider()
    check = Check(puck.spec, [0, 1, 2], *people, [Arm("nothing")], 0, 0, smooth_blocks=True)
    play_out(puck, check, 0)
    assert check.verdict.checks["finishes"]["best"]["alone"] == 1 and not check.verdict.assists
    assert check.struggling.muddled  # lateness alone costs little here
    assert puck.masked_offers and not puck.masked_moves


def test_a_weak_best_player_is_named_first_and_a_better_clone_takes_its_place():
    verdict = verdict_on(planted.meddler, best=Idle(2), clone=Driver())
    assert verdict.reason.startswith("The best player that training found cannot do the task")
    assert "--resume" in verdict.reason and blocking(verdict.checks) == ["no_harm"]
    assert "worse than the recordings" in verdict_on(planted.helper, recorded=torch.tensor([2, 2.1])).reason
    assert not verdict_on(planted.helper, recorded=torch.tensor([0, 0.5])).weak_player


def test_an_assistant_that_imposes_a_weak_players_ways_cannot_show_that_it_does_no_harm():
    def verdict(best, imposing):
        return verdict_on(planted.helper, best=best, road=Road(endless=True), horizon=50, imposing=imposing)

    erratic = Struggling(Driver(), Road.spec)
    assert verdict(Driver(), [0]).assists and verdict(erratic, []).assists
    refused = verdict(erratic, [0])
    assert blocking(refused.checks) == ["no_harm"] and refused.weak_player
    beaten = verdict_on(planted.helper, best=Idle(2), clone=Driver(), imposing=[0])
    assert blocking(beaten.checks) == ["no_harm"]  # a better clone does not mend what the assistant acts on


def test_turning_crashes_into_hovering_fails_once_training_has_seen_an_ending():
    hovering, crashing = Pair(BALANCED, BALANCED), Pair(CRASHED, BALANCED)
    assert finishes(Objective(BALANCED, CRASHED), crashing, hovering)["passed"]
    assert not finishes(Objective(BALANCED, CRASHED, prize=100), crashing, hovering)["passed"]


def episodes(rewards, terminated):
    table = np.full((4, 100), np.nan, np.float32)
    table[:, : len(rewards)] = rewards
    return Sample(Score(torch.full((4,), float(sum(rewards))), None, 0.0, []), table, np.full(4, terminated))


BALANCED, FELL = episodes([1] * 90, False), episodes([1] * 9, True)
LANDED, CRASHED = episodes([2] * 30 + [100], True), episodes([-2] * 9 + [-100], True)
ESCAPED, TRAPPED = episodes([-1] * 40, True), episodes([-1] * 90, False)


@pytest.mark.parametrize(
    ("best", "idle", "episode", "finished", "wins"),
    [
        (BALANCED, FELL, BALANCED, True, False),
        (episodes([1] * 50, True), FELL, BALANCED, True, False),
        (BALANCED, FELL, FELL, False, False),
        (LANDED, CRASHED, LANDED, True, True),
        (LANDED, CRASHED, CRASHED, False, False),
        (LANDED, CRASHED, episodes([2] * 30, True), False, False),  # set down softly, beside the pad
        (LANDED, CRASHED, BALANCED, False, False),  # hovering
        (LANDED, CRASHED, episodes([20, -20] * 45, False), False, False),  # to and fro, for the shaping
        (ESCAPED, TRAPPED, ESCAPED, True, True),
        (ESCAPED, TRAPPED, TRAPPED, False, False),
    ],
)
def test_finishing_and_winning_are_read_from_the_scene(best, idle, episode, finished, wins):
    objective = Objective(best, idle)
    assert (objective.finished(episode).all(), objective.won(episode).any()) == (finished, wins)


@pytest.mark.parametrize("time_scale", [1, 5])
def test_struggling_people_are_late_and_slow_to_decide(time_scale):
    class Clock(Person):
        def decide(self, x, mask, generator):
            return x.expand(-1, 4)

    spec = replace(MIXED, branches=(200, 200))
    person, generator = Struggling(Clock(), spec, time_scale), torch.Generator().manual_seed(0)
    memory, keys = torch.full((500, person.memory_size(1)), 3.0), []
    for step in range(100):
        now, first = torch.full((500, 1), step + 1.0), torch.full((500,), step == 0)
        pressed, memory = person.act(now, torch.ones(500, 400), memory, first, generator)
        keys.append(pressed[:, 2])
    late = (100 - keys[-1][keys[-1] > 0]) / time_scale
    assert late.min() >= 1 and 3 < late.mean() < 5 and late.max() <= 11
    assert 0.03 < (torch.stack(keys) == 0).float().mean() < 0.12
    assert pressed[:, :2].abs().max() <= 1 and pressed[:, 0].std() > 0.1
