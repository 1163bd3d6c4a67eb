"""Which of one person's assistants a model of them can speak for."""

import pytest

from steadyhand.beliefs.choice import Candidate, trusted

CANDIDATES = [
    Candidate("controls", swaps=1),
    Candidate("next_state", swaps=1),
    Candidate("goal", 0.3),
    Candidate("goal", 0.3, 1),
]


@pytest.mark.parametrize("guessing", [False, True])
def test_a_swap_is_undone_only_if_that_helps_by_itself(guessing):
    assert trusted(CANDIDATES, [False, True, True, True], guessing) == [2]


def test_a_clone_of_mixed_up_play_speaks_only_for_putting_the_controls_right():
    assert trusted(CANDIDATES, [True] * 4, guessing=True) == [0]
    assert trusted(CANDIDATES, [True] * 4, guessing=False) == [0, 1, 2, 3]
