"""The pieces of split_ppo, against answers worked out the slow way."""

from functools import partial
from types import SimpleNamespace

import pytest
import torch
from helpers import MIXED
from torch.distributions import Categorical, Normal

from steadyhand.assist.corrector import GatedAxes
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.nn import network as networks
from steadyhand.nn.axes import Axes
from steadyhand.nn.network import Network
from steadyhand.nn.objective import Objective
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


def test_masked_options_are_never_drawn():
    torch.manual_seed(0)
    axes, out, mask = Axes(MIXED, [1, 3]), torch.randn(500, 3), torch.ones(500, 5)
    mask[:250, 3] = 0
    action = axes.draw(out, mask).detach()
    assert (action[:250, 1] == 1).all() and (action[250:, 1] == 0).any()


@pytest.mark.parametrize("kind", ["all", "sticks", "keys", "gated"])
def test_the_objectives_gradient_is_what_autograd_finds(kind):
    torch.manual_seed(0)
    indices = {"sticks": [0, 1], "keys": [3]}.get(kind, range(4))
    axes = GatedAxes(MIXED) if kind == "gated" else Axes(MIXED, indices, -0.5)
    outputs, masks = torch.randn(300, axes.outputs), (torch.rand(300, 9) > 0.3).float()
    masks[:, ::2] = 1
    actions, gains, n = axes.draw(outputs, masks).detach(), torch.randn(300), axes.continuous

    def log_chance_and_entropy(out):
        sticks = Normal(out[:, :n], axes.log_spread.exp())
        keys = [Categorical(logits=logits) for logits in axes.logits(out, masks)]
        logs = (sticks.log_prob(actions[:, :n]) * (actions[:, -n:] if kind == "gated" else 1)).sum(1)
        logs = logs + sum(key.log_prob(actions[:, axis]) for axis, key in enumerate(keys, n))
        return logs, sticks.entropy().sum(1) / max(n, 1) + sum(key.entropy() for key in keys)

    steps = SimpleNamespace(outputs=outputs, masks=masks, actions=actions)
    objective = Objective(axes, steps, gains, epsilon=0.2, beta=0.1)
    before, rows = log_chance_and_entropy(outputs)[0].detach(), torch.randperm(300)[:200]
    axes.log_spread.data += 0.05
    out = (outputs + 0.2 * torch.randn_like(outputs)).requires_grad_()
    logs, entropy = log_chance_and_entropy(out)
    ratio = (logs - before).exp()
    assert 0.05 < ((ratio - 1).abs() > 0.2).float().mean() < 0.95
    clipped = torch.minimum(ratio * gains, ratio.clamp(0.8, 1.2) * gains)[rows].mean()
    d_out, d_spread = torch.autograd.grad(-clipped - 0.1 * entropy[rows].mean(), (out, axes.log_spread))
    torch.testing.assert_close(objective.gradients(out[rows], rows), (d_out[rows], d_spread))
    assert objective.figures[0] == pytest.approx(
        (clipped.abs().item(), entropy[rows].mean().item()), abs=1e-5
    )


@pytest.mark.parametrize("compiled", [True, False])  # the second is the way of a GPU
def test_sequences_give_the_outputs_and_gradients_that_single_steps_give(monkeypatch, compiled):
    monkeypatch.setattr(networks, "FEWEST_COMPILED", 1 if compiled else 1000)
    torch.manual_seed(0)
    network, x = Network(3, 2, NetworkSettings(8, 1, memory_size=6, sequence_length=4)), torch.randn(30, 3)
    begins = torch.zeros(30, dtype=torch.bool).index_fill(0, torch.tensor([0, 1, 11, 14]), True)
    sequences, slow = Sequences(begins, 4), []
    for row in range(30):
        if begins[row]:
            memory = torch.zeros(1, 6)
        out, memory = network(x[row, None], memory.detach() if row in sequences.firsts else memory)
        slow.append(out[0])
    slow, memories = torch.stack(slow), torch.zeros(30, 6)
    close = partial(torch.testing.assert_close, atol=1e-4, rtol=1e-4)
    out, after = network.through(x, sequences, memories)
    close((out, after[-1]), (slow, memory[0]))
    batches, weights = sequences.shuffled(10), list(network.parameters())
    assert sorted(torch.cat([batch.rows for batch in batches]).tolist()) == list(range(30))
    for batch in batches:
        fast, expected = network.on(batch, x, memories), slow[batch.rows]
        close(fast, expected)
        close(*(torch.autograd.grad(y.sin().mean(), weights, retain_graph=True) for y in (fast, expected)))


@pytest.mark.parametrize("memory_size", [0, 6])
def test_compiled_layers_give_what_torchs_give(monkeypatch, memory_size):
    torch.manual_seed(0)
    network = Network(5, 3, NetworkSettings(16, 3, memory_size))
    x, memory = torch.randn(40, 10)[:, ::2].requires_grad_(), torch.randn(40, memory_size)
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)

    def results():
        out = network.on(Sequences(torch.arange(40) % 7 == 0, 5).batch(torch.arange(11)), x, memory)
        with torch.inference_mode():
            decided = network(x, memory)
        return out, decided, torch.autograd.grad(out.sin().sum(), [x, *network.parameters()])

    compiled = results()
    monkeypatch.setattr(networks, "FEWEST_COMPILED", 1000)
    torch.testing.assert_close(compiled, results(), atol=2e-4, rtol=1e-4)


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
