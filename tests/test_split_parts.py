"""The pieces of split_ppo, against answers worked out the slow way."""

import pytest
import torch
from helpers import MIXED

from steadyhand.core.stream import Decisions, Transitions
from steadyhand.nn.axes import Axes
from steadyhand.nn.network import Network
from steadyhand.nn.sequences import Sequences, advantages
from steadyhand.nn.settings import NetworkSettings
from steadyhand.split.learner import SplitPPO
from steadyhand.split.settings import Settings


def test_advantages_match_the_recursion():
    torch.manual_seed(0)
    surprises, carried = torch.randn(100), 0.9 * (torch.rand(100) > 0.05)
    carried[-1], slow = 0, [0.0]
    for surprise, share in zip(surprises.flip(0), carried.flip(0), strict=True):
        slow.append(surprise + share * slow[-1])
    torch.testing.assert_close(advantages(surprises, carried), torch.tensor(slow[:0:-1]))


def test_log_chances_match_torch_and_masked_options_are_never_drawn():
    torch.manual_seed(0)
    axes, out, mask = Axes(MIXED, [1, 3]), torch.randn(500, 3), torch.ones(500, 5)
    mask[:250, 3] = 0
    action = axes.draw(out, mask).detach()
    assert (action[:250, 1] == 1).all() and (action[250:, 1] == 0).any()
    stick = torch.distributions.Normal(out[:, 0], axes.log_spread.exp()).log_prob(action[:, 0])
    branch = torch.distributions.Categorical(logits=out[:, 1:]).log_prob(action[:, 1]) * mask[:, 3]
    assert (axes.log_chance(out, mask, action) - stick - branch).std() < 1e-5


def test_sequences_give_what_single_steps_give_whatever_the_padding():
    torch.manual_seed(0)
    brain, x = Network(3, 2, NetworkSettings(8, 1, memory_size=6, sequence_length=4)), torch.randn(30, 3)
    begins = torch.zeros(30, dtype=torch.bool).index_fill(0, torch.tensor([0, 1, 11, 14]), True)
    slow = []
    for row, begin in zip(x, begins, strict=True):
        if begin:
            memory = torch.zeros(1, 6)
        out, memory = brain(row[None], memory)
        slow.append(out[0])
    slow, sequences, memories = torch.stack(slow), Sequences(begins, 4), torch.zeros(30, 6)
    out, after = brain.through(x, sequences, memories)
    torch.testing.assert_close((out, after[-1]), (slow, memory[0]))
    batches = sequences.shuffled(10)
    assert sorted(torch.cat([batch.rows for batch in batches]).tolist()) == list(range(30))
    assert any(batch.grid.numel() > len(batch.rows) for batch in batches)
    for batch in batches:
        torch.testing.assert_close(brain.on(batch, x, memories), slow[batch.rows])


@pytest.mark.parametrize(("terminates", "value"), [(False, 1 / (1 - 0.5)), (True, 1.0)])
def test_a_time_out_is_not_a_termination(terminates, value):
    """Every episode is one step long and earns 1."""
    settings = Settings(NetworkSettings(16, 1), batch_size=32, buffer_size=64, gamma=0.5, learning_rate=3e-3)
    learner, slots, seen = (
        SplitPPO(settings, MIXED, [0, 1, 2, 3], None, 0),
        torch.arange(64),
        torch.ones(64, 4),
    )
    ends = torch.full((64,), terminates)
    for _ in range(60):
        actions = learner.act(Decisions(slots, torch.zeros(64), seen, torch.ones(64, 5)))
        learner.observe(Transitions(slots, seen, actions, torch.ones(64), seen, ends, ~ends))
        stats = learner.learn()
    assert stats["Policy/Extrinsic Value Estimate"] == pytest.approx(value, abs=0.05)
