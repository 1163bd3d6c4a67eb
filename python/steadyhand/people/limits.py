"""What keeps a simulated player from doing what they mean to do."""

from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.people.flawed import random_actions

TEMPOS = 5, 32  # the least and the most that a scene's longest delay may be, in decisions
MOST_MISPERCEPTION, MOST_BIAS, BIASED = 0.5, 0.8, 3  # in spreads; of so many observed values
MOST_SLIPS, MOST_LOG_GAIN, MOST_TREMOR = 0.5, 0.8, 0.6


class Traits(NamedTuple):
    """Each is [N, 1], from 0 for none of a limit to 1 for the most that players are given."""

    delay: Tensor  # they see the scene as it was
    misperception: Tensor  # what they see wanders
    bias: Tensor  # a few things always look larger or smaller than they are
    indecision: Tensor  # they sometimes pick a worse key
    hold: Tensor  # an input stays for a while after it changes
    stickiness: Tensor  # an input fails to change
    slips: Tensor  # a random input
    lapses: Tensor  # they freeze or let go for a while
    neglect: Tensor  # the chance that they fail to use one branch when they should
    gain: Tensor  # a stick goes too far or, below 0, not far enough
    tremor: Tensor
    sluggishness: Tensor  # a stick takes time to get there
    keyboard: Tensor  # 1 if sticks are played with keys
    one_key: Tensor  # 1 if only one action can be used at a time
    lets_go: Tensor  # 1 if they let go in a lapse, and give up the later action when they have one key
    neglected: Tensor  # which branch that is, as a share of the way through them
    tremor_memory: Tensor  # the tremor's correlation from one decision to the next

    @classmethod
    def of(cls, rows: Tensor) -> "Traits":
        return cls(*rows.split(1, 1))


# The share of limited players who have each, in the order above.
CHANCES = (0.75, 0.6, 0.4, 0.6, 0.5, 0.4, 0.2, 0.5, 0.25, 0.7, 0.7, 0.4, 0.15, 0.12, 0.5, 1.0, 1.0)
SIZE = len(CHANCES)


def draw_traits(n: int) -> Tensor:
    """Each player has only some of the limits, from slight to severe.  -> [n, SIZE]."""
    has = torch.rand(n, SIZE) < torch.tensor(CHANCES)
    rows = torch.rand(n, 1) ** 0.5 * torch.rand(n, SIZE).sqrt() * has
    traits = Traits.of(rows)
    traits.gain.mul_(torch.randn(n, 1).sign())
    for flag in (traits.keyboard, traits.one_key, traits.lets_go):
        flag.ceil_()
    traits.neglect.sqrt_().mul_(1.15).clamp_(max=1)
    traits.neglected.uniform_()
    traits.tremor_memory.uniform_(-0.6, 0.9)
    return rows


class Limits:
    """The eyes and hands of the player in each agent's slot. `tempo` is the longest delay, in decisions."""

    def __init__(self, spec: Spec, state_size: int, situation_size: int, tempo: float) -> None:
        self.spec, self.state_size, self.tempo = spec, state_size, tempo
        self.traits, self.clock = torch.zeros(MAX_AGENTS, SIZE), torch.zeros(MAX_AGENTS, dtype=torch.long)
        self.past = torch.empty(MAX_AGENTS, round(tempo) + 1, situation_size)
        self.error, self.bias = torch.zeros(2, MAX_AGENTS, situation_size)
        self.is_state = torch.arange(situation_size) < state_size
        # The last input, how long each axis stays held, a stick's aim and its tremor, and a lapse's rest.
        self.parts = [spec.action_size, spec.action_size, spec.continuous, spec.continuous, 1]
        self.hands = torch.zeros(MAX_AGENTS, sum(self.parts))

    def begin(self, slots: Tensor, traits: Tensor, x: Tensor) -> None:
        self.traits[slots], self.past[slots], self.hands[slots] = traits, x[:, None], 0.0
        few = (torch.rand_like(x) < min(0.5, BIASED / self.state_size)) & self.is_state
        self.bias[slots] = MOST_BIAS * Traits.of(traits).bias * torch.randn_like(x) * few

    def absence(self, slots: Tensor) -> Tensor:
        """How much of a lapse is left, in tempos.  -> [N, 1]."""
        return (self.hands[slots, -1:] / self.tempo).clamp(min=0)

    def perceive(self, slots: Tensor, traits: Traits, x: Tensor) -> Tensor:
        """The normalized situation as they see it.  [N, D] -> [N, D]."""
        length, kept = self.past.shape[1], 1 - 0.6 / self.tempo
        self.clock[slots] = clock = self.clock[slots] + 1
        self.past[slots, clock % length] = x
        late = self.past[slots, (clock - (traits.delay[:, 0] * (length - 1)).round().long()) % length]
        self.error[slots] = error = kept * self.error[slots] + (1 - kept**2) ** 0.5 * torch.randn_like(x)
        return late + self.bias[slots] + MOST_MISPERCEPTION * traits.misperception * error * self.is_state

    def press(self, slots: Tensor, traits: Traits, meant: Tensor, masks: Tensor) -> Tensor:
        """What reaches the controls.  [N, A] -> [N, A]."""
        last, held, aim, shake, away = self.hands[slots].split(self.parts, 1)
        stuck, slipped, forgot, lapsed, length = torch.rand(5, len(slots), 1)
        if sticks := self.spec.continuous:
            wanted, memory = meant[:, :sticks] * (MOST_LOG_GAIN * traits.gain).exp(), traits.tremor_memory
            aim = aim.lerp(wanted, 1 / (1 + 0.3 * self.tempo * traits.sluggishness))
            shake = memory * shake + (1 - memory**2).sqrt() * torch.randn_like(shake)
            stick = (aim + MOST_TREMOR * traits.tremor * shake).clamp(-1, 1)
            meant = torch.cat([stick.lerp(stick.round(), traits.keyboard), meant[:, sticks:]], 1)
        branch = sticks + (traits.neglected * len(self.spec.branches)).floor()
        meant = meant * ~((forgot < traits.neglect) & (torch.arange(meant.shape[1]) == branch))
        meant = torch.where(
            slipped < MOST_SLIPS * traits.slips, random_actions(self.spec, masks, None), meant
        )

        lapses = lapsed < 0.2 * traits.lapses / self.tempo
        away = torch.where(lapses, self.tempo * (0.5 + 2 * length), away - 1)
        wait = 0.6 * self.tempo * traits.stickiness
        pressed = torch.where((stuck < wait / (1 + wait)) | (away > 0) | (held > 0), last, meant)
        anew = (self.tempo * traits.hold * (0.3 + 0.7 * torch.rand_like(held)) - 0.5).floor()
        self.hands[slots] = torch.cat(
            [pressed, torch.where(pressed != last, anew, held - 1), aim, shake, away], 1
        )

        used, lets_go = (pressed.abs() > 0.3).float(), traits.lets_go > 0
        before = used.cumsum(1) - used
        rivals = torch.where(lets_go, before, used.sum(1, keepdim=True) - before - used)
        return pressed * ~(((away > 0) & lets_go) | (traits.one_key * rivals > 0))
