"""The simulated players whom an assistant trains with."""

from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.core.discretized import DiscretizedActions, sample
from steadyhand.core.spec import MAX_AGENTS
from steadyhand.core.stock import Stock
from steadyhand.core.stream import Decisions
from steadyhand.people.flawed import random_actions
from steadyhand.people.habits import Habits
from steadyhand.people.learned import PlayerPolicy
from steadyhand.people.limits import SIZE, Limits, Traits, draw_traits
from steadyhand.people.person import Person
from steadyhand.people.struggling import unmasked

DETOURS = {False: 0.3, True: 0.15}  # begun in a tempo, by whether a Goal says what the player is after
NEW_PLAYER = 0.001  # the chance, each decision, that another takes over within an episode
FICKLEST = 0.3  # changes of wish in a tempo; the steadiest player makes a thirtieth as many
# Shares of players: with no limits; with the recordings' habits; who are guests.
FLAWLESS, ALIKE, GUESTS = {False: 0.1, True: 0.3}, 0.5, 0.25
IDLE = 0.05  # the share of wishes that are to hold one input, or none, whatever happens


class Intent(NamedTuple):
    """What players pressed, and what an assistant cannot see. Each is [N, ·]."""

    pressed: Tensor
    unimpaired: Tensor  # the sticks, and the keys' chances, of the same player without their limits
    idle: Tensor
    wish: Tensor
    limits: Tensor  # their traits, what is left of a lapse, and whether they are a guest


class PlayerPool:
    """Each agent has a player with a wish and with limits, and gets another for each episode.

    A `guest` is a model of a real person, who wants the scene's reward and brings their own limits.
    """

    limits_size = SIZE + 2

    def __init__(
        self, policy: PlayerPolicy, habits: Habits | None = None, guest: Person | None = None
    ) -> None:
        self.policy, self.habits, self.person = policy, habits, guest
        self.watched = False  # while it is, more players are flawless and nobody makes a detour
        spec, size = policy.spec, len(policy.scaler.mean)
        self.limits = Limits(spec, policy.state_size, size, policy.tempo.item())
        self.options = DiscretizedActions(spec.continuous, spec.branches)
        self.newcomers, self.wishes = Stock(self._draw_players), Stock(self._draw_wishes)
        self.seated, self.satisfied = torch.zeros(2, MAX_AGENTS, dtype=torch.bool)
        self.z = policy.wishes.plain(MAX_AGENTS)
        self.fickleness, self.guest, self.idle = torch.zeros(3, MAX_AGENTS, 1)
        self.pressed, self.held = torch.zeros(2, MAX_AGENTS, spec.action_size)
        self.memory = torch.zeros(2, MAX_AGENTS, policy.memory_size)  # without their limits, and with them
        self.detours = torch.zeros(MAX_AGENTS, 1 + spec.action_size)  # the decisions left, and the input
        self.guest_memory = torch.zeros(MAX_AGENTS, guest.memory_size(size) if guest else 0)

    def _draw_players(self, n: int) -> Tensor:
        kind, steadiness, invited = torch.rand(3, n, 1)
        traits = draw_traits(n)
        if self.habits:
            traits = torch.where(kind > 1 - ALIKE, self.habits.leaning(traits, self.limits.tempo), traits)
        guest = invited < GUESTS * bool(self.person)
        fickleness = FICKLEST / self.limits.tempo * 30**-steadiness
        return torch.cat([traits * (kind > FLAWLESS[self.watched]) * (guest == 0), fickleness, guest], 1)

    def _draw_wishes(self, n: int) -> Tensor:
        spec, (idle, holds) = self.policy.spec, torch.rand(2, n, 1)
        held = random_actions(spec, torch.ones(n, sum(spec.branches)), None).round() * (holds < 0.5)
        return torch.cat([self.policy.wishes.draw(n) * (idle > IDLE), held, idle <= IDLE], 1)

    def press(self, decisions: Decisions, situation: Tensor, x: Tensor, executed: Tensor) -> Intent:
        """x is the normalized situation, and `executed` the last action, encoded."""
        policy, slots, masks, axes = self.policy, decisions.slots, decisions.masks, self.policy.actor.axes
        new = self._change(decisions, x)
        z, idle, guest, rows = self.z[slots], self.idle[slots], self.guest[slots], self.limits.traits[slots]
        traits = Traits.of(rows)
        seen = torch.cat([x, self.limits.perceive(slots, traits, x)])
        last = torch.cat([executed, policy.encode(self.pressed[slots])])
        out, memory = policy.actor(
            policy.features(seen, last, z.repeat(2, 1)), self.memory[:, slots].flatten(0, 1)
        )
        (clear, blurred), self.memory[:, slots] = out.chunk(2), memory.unflatten(0, (2, len(slots)))

        keys = [
            sample(logits / (0.1 + 0.9 * traits.indecision))[:, None]
            for logits in axes.logits(blurred, masks)
        ]
        meant = torch.cat([blurred[:, : axes.continuous].clamp(-1, 1), *keys], 1)
        pressed = torch.where(idle > 0, self.held[slots], self.limits.press(slots, traits, meant, masks))
        detours = self._detours(slots, pressed, masks) & (idle == 0) & (guest == 0)
        pressed = torch.where(detours, self.detours[slots, 1:], pressed)
        if self.person and len(some := guest[:, 0].nonzero()[:, 0]):
            pressed[some], self.guest_memory[slots[some]] = self.person.act(
                situation[some],
                masks[some],
                self.guest_memory[slots[some]],
                new[some],
                torch.default_generator,
            )
        self.pressed[slots] = pressed = unmasked(self.options, pressed, masks)

        chances = [logits.softmax(1) for logits in axes.logits(clear, masks)]
        unimpaired = torch.cat([clear[:, : axes.continuous].clamp(-1, 1), *chances], 1)
        unimpaired = torch.where((idle > 0) | detours, policy.encode(pressed), unimpaired)
        return Intent(
            pressed, unimpaired, idle, z, torch.cat([rows, self.limits.absence(slots), guest > 0], 1)
        )

    def _detours(self, slots: Tensor, pressed: Tensor, masks: Tensor) -> Tensor:
        """Who is on a detour: for about a tempo they hold some other input, and mean it.  -> bool [N, 1].

        PPO settles on one route. Without detours, an assistant takes every other for a mistake.
        """
        tempo, (chance, length) = self.limits.tempo, torch.rand(2, len(slots), 1)
        left, held = self.detours[slots].tensor_split([1], 1)
        begins = (chance < DETOURS[self.policy.goal_size > 0] / tempo * (not self.watched)) & (left <= 0)
        changed = torch.rand_like(pressed) < 1 / pressed.shape[1]
        other = torch.where(changed, random_actions(self.policy.spec, masks, None), pressed)
        left = torch.where(begins, tempo * (0.5 + length), left - 1)
        self.detours[slots] = torch.cat([left, torch.where(begins, other, held)], 1)
        return left > 0

    def satisfy(self, slots: Tensor) -> None:
        """These players have won a prize. Those who were after a target will now want something else."""
        self.satisfied[slots] = self.policy.wishes.split(self.z[slots]).pulls.any(1)

    def _change(self, decisions: Decisions, x: Tensor) -> Tensor:
        """Seat new players, and let others change their wishes. Gives who is new: bool [N]."""
        slots, luck = decisions.slots, torch.rand(len(x))
        new = (decisions.steps == 0) | ~self.seated[slots] | (luck < NEW_PLAYER)
        if len(theirs := slots[new]):
            traits, self.fickleness[theirs], self.guest[theirs] = self.newcomers.take(len(theirs)).split(
                [SIZE, 1, 1], 1
            )
            self.limits.begin(theirs, traits, x[new])
            self.seated[theirs], self.pressed[theirs], self.memory[:, theirs] = True, 0.0, 0.0
            self.detours[theirs] = 0.0
        if len(theirs := slots[new | self.satisfied[slots] | (luck < self.fickleness[slots, 0])]):
            sizes, guest = [self.z.shape[1], self.held.shape[1], 1], self.guest[theirs] > 0
            z, self.held[theirs], idle = self.wishes.take(len(theirs)).split(sizes, 1)
            self.z[theirs], self.idle[theirs] = (
                torch.where(guest, self.policy.wishes.plain(1), z),
                idle * ~guest,
            )
            self.satisfied[theirs] = False
        return new
