"""The first stage of `assist`: learning the task, for players with all sorts of wishes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import MAX_AGENTS
from steadyhand.core.stock import Stock
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.nn.gail import Gail
from steadyhand.nn.guidance import Guidance
from steadyhand.nn.on_policy import OnPolicy
from steadyhand.nn.ppo import PPO
from steadyhand.nn.rollout import Experience
from steadyhand.nn.settings import PPOSettings
from steadyhand.people.learned import PlayerPolicy
from steadyhand.people.limits import TEMPOS
from steadyhand.progress import Phase

ENDING_GAMMA = 0.997  # how an episode ends counts from much further off than its steps do
PLAIN_AT_FIRST = 0.7  # of the players want only the reward, which finds the task sooner; none by halfway
CHANGE_OF_WISH = 0.008  # the chance, each decision
MOST_STICKINESS = 0.6  # the chance that an action is repeated in place of the chosen one
LEAST_LOG_SPREAD = -1.4  # with less exploration, one update moves the policy too far
TEMPO_LAG, MARKED_CHANGE = 4, 0.65  # decisions; spreads


class TaskLearner:
    """Steers the scene, with a wish for each agent, and trains the players' policy by PPO.

    `imitated` holds the recordings for the settings' behavioral cloning and GAIL, by their demo_path.
    """

    phase = Phase("Learning to play (1 of 3)", "The mean reward should rise, and then level off.")

    def __init__(
        self,
        players: PlayerPolicy,
        settings: PPOSettings,
        imitated: Mapping[str, Demonstrations] | None = None,
    ) -> None:
        self.players, self.columns, self.settings = players, players.columns, settings
        spec, gammas = players.spec, (settings.gamma, ENDING_GAMMA, *settings.signal_gammas)
        self.learner = OnPolicy(players.actor, players.inputs, settings, gammas, players.memory_size)
        self.wishes, self.z = Stock(players.wishes.draw), players.wishes.plain(MAX_AGENTS)
        self.last, self.stickiness = torch.zeros(MAX_AGENTS, spec.action_size), torch.zeros(MAX_AGENTS, 1)
        self.memory = torch.zeros(MAX_AGENTS, players.memory_size)
        self.seen: list[Tensor] = []  # since the last update: each step's situation, move, action and reward
        self.step, self.imitated = 0, imitated or {}
        self.guidance = Guidance(
            self.learner.ppo, len(self.columns), self.imitated, self._as_recorded, players.scaler
        )

    def _as_recorded(self, situations: Tensor) -> Tensor:
        """The actor's input for cloning. At first every player copies; later only the plain one does.

        Their last action is random, or the easiest way to copy a held key would be never to let go of one.
        """
        players, n = self.players, len(situations)
        axes, z = (
            players.actor.axes,
            players.wishes.draw(n) if self.guidance.cold else players.wishes.plain(n),
        )
        last = axes.draw(torch.zeros(n, axes.outputs), torch.ones(n, sum(axes.branches))).detach()
        return players.features(players.scaler(situations), players.encode(last), z)

    @property
    def finished(self) -> bool:
        return self.step >= self.settings.max_steps

    @torch.inference_mode()
    def act(self, decisions: Decisions) -> Tensor:
        players, slots, masks = self.players, decisions.slots, decisions.masks
        self.step += len(slots)
        first = (decisions.steps == 0) | ~self.learner.waits[slots]
        if len(new := slots[first]):
            plain = torch.rand(len(new), 1) < PLAIN_AT_FIRST * (1 - 2 * self.step / self.settings.max_steps)
            self.z[new] = torch.where(plain, players.wishes.plain(1), self.wishes.take(len(new)))
            self.memory[new] = 0.0
            self.stickiness[new] = MOST_STICKINESS * torch.rand(len(new), 1) ** 2
        self.last[slots] = last = self.last[slots] * (decisions.steps > 0)[:, None]
        x, encoded = (
            players.scaler(decisions.observations.index_select(1, self.columns)),
            players.encode(last),
        )
        features, memory = players.features(x, encoded, self.z[slots]), self.memory[slots]
        out, self.memory[slots] = players.actor(features, memory)
        chosen = players.actor.axes.bounded(self.learner.draw(slots, features, out, masks, first, memory))
        # Players who know that their hands can stick keep a margin, as people do.
        allowed = (encoded[:, players.spec.continuous :] <= masks).all(1, keepdim=True)
        return torch.where((torch.rand(len(slots), 1) < self.stickiness[slots]) & allowed, last, chosen)

    @torch.inference_mode()
    def observe(self, news: Transitions) -> None:
        players, slots, after = self.players, news.slots, news.after.index_select(1, self.columns)
        moves = after - news.observations.index_select(1, self.columns)
        self.seen.append(torch.cat([after, moves, news.actions, news.rewards[:, None]], 1))
        own = players.rewards(self.z[slots], news, players.encode(self.last[slots]))
        self.last[slots] = news.actions
        streams = torch.stack([own.step + players.pace * (own.place + own.style), own.ending], 1)
        streams = nn.functional.pad(streams, (0, len(self.settings.signals)))  # `_update` fills those in
        new_wish = torch.rand(len(slots)) < CHANGE_OF_WISH * players.pace
        self.learner.reward(slots, streams, news.terminated, news.truncated | new_wish)

    def learn(self) -> dict[str, float]:
        """The first rollout only measures the scene. With no guidance, so do all before the first reward."""
        if not self.learner.full:
            return {}
        players, steps, size = self.players, self.learner.rollout.drain(), len(self.columns)
        x, moves, actions, rewards = torch.cat(self.seen).split([size, size, players.spec.action_size, 1], 1)
        self.seen, stats = [], {}
        if not players.scaler.count:
            players.wishes.survey(
                x[:, : players.state_size], players.encode(actions), moves[:, : players.state_size]
            )
            self.wishes = Stock(players.wishes.draw)
        if players.unit > 0 or (players.scaler.count and (self.imitated or self.settings.signals)):
            stretch_horizons(self.learner.ppo, players)
            stats = self._update(steps)
            players.actor.axes.log_spread.data.clamp_(min=LEAST_LOG_SPREAD)
            players.tempo.lerp_(_tempo(steps, players.state_size).clamp(*TEMPOS), 0.1)
        else:
            self.learner.forget()  # what is waiting was worked out in other units
        for demos in self.imitated.values() if not players.scaler.count else ():
            x = torch.cat([x, demos.x[torch.randint(len(demos), (len(moves),))]])
        players.scaler.update(x, least_share=0.02)
        self.guidance.warm_up()
        if rewards.any():  # or rare rewards would shrink it to nothing
            players.unit.lerp_(rewards.abs().mean(), 0.05 if players.unit > 0 else 1.0)
        return stats

    def _update(self, steps: Experience) -> dict[str, float]:
        """A player cares for the signals as much as for the scene's reward, and in the same units.

        Until the scene has given a reward, a usual step of the signals is the unit.
        """
        if not (self.imitated or self.settings.signals):
            return self.learner.ppo.update(steps, self.step)
        players, guidance, size = self.players, self.guidance, len(self.columns)
        moves = guidance.moves(steps.x[:, :size], steps.actions, steps.after[:, :size])
        bonuses, ambition = guidance.rewards(moves), steps.x[:, size + players.encode.size, None]
        unit = self.settings.strength * players.unit or bonuses.sum(1).mean().clamp(min=1e-6)
        rewards = torch.cat([steps.rewards[:, :2], ambition * bonuses / unit], 1)
        stats = self.learner.ppo.update(steps._replace(rewards=rewards), self.step)
        return stats | guidance.update(moves, bonuses, self.step)

    @torch.inference_mode()
    def with_imitation(self, news: Transitions) -> Transitions:
        """With GAIL's reward added to the scene's, as the players were taught. Endings keep their own.

        A sparse reward alone would not tell an assistant which steps went wrong.
        """
        gail = next((signal for signal in self.guidance.signals if isinstance(signal, Gail)), None)
        if not gail:
            return news
        x = self.players.scaler(news.observations.index_select(1, self.columns))
        weight = gail.settings.strength / (self.settings.strength or 1.0)
        bonus = weight * gail.reward(self.guidance.moves(x, news.actions, x))
        return replace(news, rewards=news.rewards + bonus * ~news.terminated)

    def state(self) -> dict[str, Any]:
        return {"step": self.step, "players": self.players.state_dict(), **self.guidance.state()}

    def load(self, state: dict[str, Any], resume: bool) -> None:
        self.players.load_state_dict(state["players"])
        self.guidance.load(state)
        self.step = state["step"] if resume else 0


def stretch_horizons(ppo: PPO, players: PlayerPolicy) -> None:
    """Look as far ahead in the scene's own time, however often it asks for a decision."""
    settings = ppo.settings
    gamma, ppo.lambd = settings.gamma**players.pace, settings.lambd**players.pace
    ppo.gammas = torch.tensor(
        [gamma, max(gamma, ENDING_GAMMA), *(g**players.pace for g in settings.signal_gammas)]
    )


def _tempo(steps: Experience, state_size: int) -> Tensor:
    """The decisions that the normalized state takes to change markedly, at the pace that it keeps here.

    No scene says how long a decision lasts, so this sets the length of simulated players' delays.
    """
    state, runs = steps.x[:, :state_size], steps.begins.cumsum(0)
    changes = (state[TEMPO_LAG:] - state[:-TEMPO_LAG])[runs[TEMPO_LAG:] == runs[:-TEMPO_LAG]]
    pace = changes.abs().sum(1).mean() / (state.std(0) > 0.1).sum().clamp(min=1) / TEMPO_LAG
    return (MARKED_CHANGE / pace).nan_to_num(0)
