"""Proximal policy optimization (Schulman et al., 2017), with an actor and a critic of its own."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from steadyhand.core.spec import MAX_AGENTS
from steadyhand.nn.axes import Axes
from steadyhand.nn.encoders import Layout, normalizer
from steadyhand.nn.network import Network
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.optimizer import Adam
from steadyhand.nn.popart import change_units
from steadyhand.nn.rollout import Experience
from steadyhand.nn.sequences import Batch, Sequences, advantages, positions, shuffled_rows
from steadyhand.nn.settings import PPOSettings

SAVED = ("actor", "critic", "units", "actor_steps", "critic_steps")
RETURNS_SHARE = 0.1  # of each update in the critic's units, which so follow a policy that improves


class PolicyNetwork(nn.Module):
    """Observations to outputs along some axes. The clone is one too."""

    def __init__(
        self, inputs: int, axes: Axes, settings: PPOSettings, normalize: bool, layout: Layout = ()
    ) -> None:
        super().__init__()
        self.axes, self.layout = axes, layout
        self.network = Network(inputs, axes.outputs, settings.network, head_gain=0.01, layout=layout)
        self.scaler = normalizer(inputs, layout) if normalize else nn.Identity()

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(self.scaler(x), memory)

    def on(self, batch: Batch, x: Tensor, memories: Tensor) -> Tensor:
        """The outputs for a minibatch of x, which is already scaled."""
        return self.network.on(batch, x, memories)

    def best(self, x: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest action, in its place in a whole one, and the next memory."""
        out, memory = self(x, memory)
        return self.axes.bounded(self.axes.best(out, mask)) @ self.axes.place, memory


class PPO:
    """The actor and the critic share nothing, so they learn side by side on two cores.

    A reward may come in several streams, each with its own discount and value. Their advantages add up.
    """

    def __init__(
        self, actor: PolicyNetwork, inputs: int, settings: PPOSettings, gammas: Sequence[float] = ()
    ) -> None:
        self.settings, self.actor, self.gammas = settings, actor, torch.tensor(gammas or [settings.gamma])
        self.lambd = settings.lambd
        self.extrinsic = len(self.gammas)  # how many streams, from the first, are the task's own reward
        self.endless = torch.zeros(len(self.gammas), dtype=torch.bool)  # whose value outlasts a termination
        self.critic, self.units = (
            Network(inputs, len(self.gammas), settings.network, layout=actor.layout),
            Normalizer(len(self.gammas)),
        )
        self.actor_steps, self.critic_steps = Adam(self.actor.parameters()), Adam(self.critic.parameters())
        self.critic_memory = torch.zeros(MAX_AGENTS, settings.network.memory_size)
        self.helper = ThreadPoolExecutor(1)

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name).state_dict() for name in SAVED}

    def load(self, state: dict[str, Any]) -> None:
        for name in SAVED:
            getattr(self, name).load_state_dict(state[name])

    def update(self, steps: Experience, step: int) -> dict[str, float]:
        settings, x = self.settings, self.actor.scaler(steps.x)
        rate, beta, epsilon = (
            settings.scheduled(name, step) for name in ("learning_rate", "beta", "epsilon")
        )
        sequences = Sequences(steps.begins, settings.network.sequence_length) if settings.recurrent else None
        memories = self.critic_memory[steps.slots] * ~steps.firsts[:, None]
        values, gains = self._judge(steps, x, sequences, memories)
        wanted = self._rescale(values + gains)
        gains = gains.sum(1)
        gains = (gains - gains.mean()) / (gains.std(correction=0) + 1e-10)
        batches = [
            batch
            for _ in range(settings.num_epoch)
            for batch in (
                sequences.shuffled(settings.batch_size)
                if sequences
                else shuffled_rows(torch.arange(len(x)), settings.batch_size)
            )
        ]
        value_loss = self.helper.submit(self._fit_critic, batches, x, memories, wanted, rate)
        try:
            stats = self._fit_actor(batches, x, steps, gains, (rate, beta, epsilon))
        finally:
            value_loss.exception()  # nobody saves a critic that is still changing
        if isinstance(self.actor.scaler, Normalizer):
            self.actor.scaler.update(steps.x)
        return stats | {
            "Losses/Value Loss": value_loss.result(),
            "Policy/Extrinsic Value Estimate": values[:, : self.extrinsic].sum(1).mean().item(),
            "Policy/Learning Rate": rate,
            "Policy/Beta": beta,
            "Policy/Epsilon": epsilon,
        }

    @torch.no_grad()
    def _judge(
        self, steps: Experience, x: Tensor, sequences: Sequences | None, memories: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Values and generalized advantages, [N, streams] each. The critic goes on where a run is cut."""
        settings, units = self.settings, self.units
        values, after = self.critic.through(x, sequences, memories)
        ends = steps.begins.roll(-1)
        last = ends.nonzero()[:, 0]
        following = values.roll(-1, 0)
        following[last] = self.critic(self.actor.scaler(steps.after[last]), after[last])[0]
        latest = last[steps.slots[last].diff(append=last.new_tensor([-1])) != 0]
        self.critic_memory[steps.slots[latest]] = after[latest]
        values, following = (v * units.spread + units.mean for v in (values, following))
        goes_on = ~steps.terminated[:, None] | self.endless
        td_errors = steps.rewards + self.gammas * following * goes_on - values
        cut = ends | ((positions(steps.begins) + 1) % settings.time_horizon == 0)
        return values, advantages(td_errors, self.gammas * self.lambd * ~cut[:, None])

    @torch.no_grad()
    def _rescale(self, returns: Tensor) -> Tensor:
        """Returns in the critic's units, which move while its values stay (van Hasselt et al., 2016)."""
        units, head = self.units, self.critic.head
        mean, spread, known = units.mean, units.spread, bool(units.count)
        units.update(returns, RETURNS_SHARE)
        if known:
            change_units(head, (mean, spread), (units.mean, units.spread))
        return (returns - units.mean) / units.spread

    def _fit_critic(
        self, batches: list[Batch], x: Tensor, memories: Tensor, wanted: Tensor, rate: float
    ) -> float:
        losses = []
        for batch in batches:
            loss = nn.functional.mse_loss(self.critic.on(batch, x, memories), wanted[batch.rows])
            self.critic_steps.step(loss, rate)
            losses.append(loss.detach())
        return (torch.stack(losses).mean() * self.units.spread.square().mean()).item()

    def _fit_actor(
        self, batches: list[Batch], x: Tensor, steps: Experience, gains: Tensor, schedule: tuple[float, ...]
    ) -> dict[str, float]:
        from steadyhand.nn.objective import Objective  # only now, since numba takes a while to import

        (rate, beta, epsilon), axes = schedule, self.actor.axes
        objective = Objective(axes, steps, gains, epsilon, beta)
        for batch in batches:
            out = self.actor.on(batch, x, steps.memories)
            slopes = objective.gradients(out, batch.rows)
            gradients = torch.autograd.grad((out, axes.log_spread), self.actor_steps.weights, slopes)
            self.actor_steps.apply(gradients, rate)
        loss, entropy = map(fmean, zip(*objective.figures, strict=True))
        return {"Losses/Policy Loss": loss, "Policy/Entropy": entropy}
