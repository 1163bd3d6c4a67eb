"""The second stage of `assist`: learning to read simulated players, and to help them."""

from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.corrector import Corrector
from steadyhand.assist.player_model import RECURRENT
from steadyhand.assist.price import LossMeter, Watched
from steadyhand.assist.task import ENDING_GAMMA, stretch_horizons
from steadyhand.core.spec import CHANGED, MAX_AGENTS
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.nn.on_policy import OnPolicy
from steadyhand.nn.optimizer import Adam
from steadyhand.nn.rollout import Experience
from steadyhand.nn.sequences import Sequences
from steadyhand.people.learned import MISHAP, PlayerPolicy
from steadyhand.people.pool import Intent, PlayerPool
from steadyhand.progress import Phase

WATCHING = 0.07  # of the stage
# What the player's reward counts for: a mishap; other steps; the ending.
MISHAP_WEIGHT, STEP_WEIGHT, ENDING_WEIGHT = 3.0, 0.3, 4.0
# Beside a change's size: an open gate; moves that the player did not make; a change away from their aim.
GATE_COST, STICK_SHAKE_COST, KEY_SHAKE_COST, OPPOSITION_COST = 0.1, 0.5, 1.5, 4.0
TASTE_WEIGHT = 0.6  # in prices, so that a taste can settle a route but is seldom worth a change
PRIZE = 3.0  # usual rewards
LOG_SPREADS = -1.6, -2.3  # of the sticks' targets, at the stage's start and end
MODEL_RATE, GOAL_WEIGHT = 4e-3, 5.0
BUDGET_AIM, BUDGET_RATE = 0.8, 0.05  # the share of max_override to keep to; the price's growth in an update


def want_weights(players: PlayerPolicy) -> Tensor:
    """For the player model: of whether they idle, their goal, their ambition and their target."""
    goal = [GOAL_WEIGHT / max(1, players.goal_size)] * players.goal_size
    return torch.tensor([1.0, *goal, 1.0, *[1.0] * players.wishes.count])


class AssistantLearner:
    """First it only watches the players. Then PPO earns it their reward, less a price for each change.

    Its critic sees each player's wish and limits. The player model learns throughout.
    """

    phase = Phase(
        "Learning to help (2 of 3)",
        "Simulated players now take over. They are late, shaky or after something else on purpose, so the "
        "mean reward falls. That is no fault: judge the model by its report.",
    )

    def __init__(self, corrector: Corrector, pool: PlayerPool, max_override: float | None) -> None:
        self.corrector, self.pool, self.columns = corrector, pool, pool.policy.columns
        self.settings, self.max_override = corrector.settings, max_override
        actor, secrets = corrector.actor, pool.policy.wishes.size + pool.limits_size
        self.parts = [actor.axes.outputs, actor.inputs, sum(corrector.model.parts), secrets]
        gammas = self.settings.gamma, ENDING_GAMMA
        self.learner = OnPolicy(actor, sum(self.parts), self.settings, gammas, RECURRENT.memory_size)
        self.optimizer = Adam(corrector.model.parameters())
        self.weights = torch.where(corrector.encode.is_stick, 1.0, 0.5)  # a changed key is two encoded values
        self.memory, self.last = (
            torch.zeros(MAX_AGENTS, n) for n in (corrector.memory_size, corrector.encode.size)
        )
        self.costs, self.errors = torch.zeros(2, MAX_AGENTS)
        self.shake_weights = self.weights * torch.where(
            corrector.encode.is_stick, STICK_SHAKE_COST, KEY_SHAKE_COST
        )
        self.changes = torch.zeros(2)  # since the last update: limited players' changed inputs, and all
        self.step = 0
        self.watch_afresh()

    def watch_afresh(self) -> None:
        """There is no price until it has seen players alone. The surcharge keeps it within `max_override`."""
        self.meter, self.price, self.fall, self.surcharge = LossMeter(), 0.0, 0.0, 1.0
        self.prize_counts = True

    @property
    def finished(self) -> bool:
        return self.step >= self.settings.max_steps

    @torch.inference_mode()
    def act(self, decisions: Decisions) -> Tensor:
        corrector, players, slots = self.corrector, self.pool.policy, decisions.slots
        self.step, self.pool.watched = self.step + len(slots), not self.price
        first, situation = decisions.steps == 0, decisions.observations.index_select(1, self.columns)
        memory, x = self.memory[slots] * ~first[:, None], players.scaler(situation)
        recurrent, last, before = memory.split(corrector.memory_parts, 1)
        intent = self.pool.press(decisions, situation, x, last)
        proposal = corrector.propose(
            situation[:, : players.state_size], intent.pressed, decisions.masks, memory
        )

        wish = players.wishes.split(intent.wish)
        labels = intent.unimpaired, intent.idle, x[:, players.state_size :], wish.ambition, wish.pulls
        row = torch.cat([proposal.prior, proposal.features, *labels, intent.wish, intent.limits], 1)
        drawn = self.learner.draw(slots, row, proposal.out, proposal.masks, first, recurrent)
        n = corrector.spec.continuous
        targets, keys, gates = drawn.split([n, len(corrector.spec.branches), n], 1)
        executed = torch.cat([corrector.corrected(intent.pressed[:, :n], targets, gates), keys], 1)
        executed = executed if self.price else intent.pressed

        self.memory[slots] = memory = corrector.remember(proposal.recurrent, executed, intent.pressed)
        _, action, pressed = memory.split(corrector.memory_parts, 1)
        errors, shake = (intent.unimpaired - pressed).abs(), (action - last).abs() - (pressed - before).abs()
        opposition = (((intent.unimpaired - action).abs() - errors) @ self.weights).relu()
        costs = (action - pressed).abs() @ self.weights + shake.relu() @ self.shake_weights
        self.costs[slots] = costs + GATE_COST * gates.sum(1) + OPPOSITION_COST * opposition
        self.errors[slots], self.last[slots] = errors @ self.weights, last
        self._count_changes(intent, executed)
        return executed

    def _count_changes(self, intent: Intent, executed: Tensor) -> None:
        struggling = intent.limits.any(1) & (intent.idle[:, 0] == 0)
        changed = ((executed - intent.pressed).abs() > CHANGED).any(1)
        self.changes += torch.stack([(changed & struggling).sum(), struggling.sum()])

    @torch.inference_mode()
    def observe(self, news: Transitions) -> None:
        """Someone who idles wants nothing, so nothing is worth changing their input for."""
        pool, slots = self.pool, news.slots
        playing = pool.seated[slots] & (pool.idle[slots, 0] == 0)
        own = pool.policy.rewards(pool.z[slots], news, self.last[slots])
        pool.satisfy(slots[own.step > PRIZE])
        mishap = own.step < -MISHAP
        step = own.step * torch.where(mishap, MISHAP_WEIGHT, STEP_WEIGHT)
        fell = news.terminated & (news.rewards <= PRIZE * pool.policy.unit)
        ending = ENDING_WEIGHT * own.ending * (fell | self.prize_counts) - self.fall * fell
        streams = torch.stack([step, ending], 1) * playing[:, None]
        costs = self.surcharge * self.costs[slots] - TASTE_WEIGHT * own.place * playing
        streams[:, 0] -= self.price * costs
        self.learner.reward(slots, streams, news.terminated, news.truncated)
        if not self.price:
            limited = pool.limits.traits[slots].any(1) | (pool.guest[slots, 0] > 0)
            rewards = step * mishap, step * ~mishap, ending
            seen = *rewards, news.terminated, self.errors[slots], fell, news.truncated
            self.meter.add(limited[playing], Watched(*(column[playing] for column in seen)))

    def learn(self) -> dict[str, float]:
        if not self.learner.full:
            return {}
        steps, progress = self.learner.rollout.drain(), min(1.0, self.step / self.settings.max_steps)
        stats = {"Losses/Player Model Loss": self._fit_model(steps, MODEL_RATE * max(0.02, 1 - progress))}
        changed = (self.changes[0] / self.changes[1].clamp(min=1)).item()
        self.changes.zero_()
        stretch_horizons(self.learner.ppo, self.pool.policy)
        if self.price:
            stats |= self.learner.ppo.update(steps, self.step) | {"Assist/Inputs Changed": changed}
            if self.max_override is not None:
                excess = min(changed / self.max_override - BUDGET_AIM, 1.0)
                self.surcharge = max(1.0, self.surcharge * (1 + BUDGET_RATE * excess))
        elif self.meter.steps > WATCHING * self.settings.max_steps:
            self.price = self.meter.price(self.learner.ppo.gammas[0].item())
            self.fall, self.prize_counts = self.meter.fall, self.meter.prize_counts
            self.learner.forget()
        first, last = LOG_SPREADS
        self.corrector.actor.axes.log_spread.data.fill_(first + progress * (last - first))
        return stats

    def _fit_model(self, steps: Experience, rate: float) -> float:
        model, (_, features, labels, _) = self.corrector.model, steps.x.split(self.parts, 1)
        sequences, losses = Sequences(steps.begins, RECURRENT.sequence_length), []
        batches = sequences.shuffled(self.settings.batch_size // 2)
        for loss in model.losses(batches, features[:, : model.inputs], steps.memories, labels):
            self.optimizer.step(loss, rate)
            losses.append(loss.item())
        return fmean(losses)

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "corrector": self.corrector.state_dict(),
            "ppo": self.learner.ppo.state(),
            "model_steps": self.optimizer.state_dict(),
            "price": [self.price, self.fall, self.surcharge, self.prize_counts],
        }

    def load(self, state: dict[str, Any], resume: bool) -> None:
        self.corrector.load_state_dict(state["corrector"])
        self.learner.ppo.load(state["ppo"])
        self.optimizer.load_state_dict(state["model_steps"])
        if resume:
            self.step = state["step"]
            self.price, self.fall, self.surcharge, self.prize_counts = state["price"]
