"""What a simulated player wants, beyond or in place of the scene's reward."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

MOST_TASTES, TASTES = 24, 4  # observed values that players have tastes for, and that one player has
PLAIN, AIMLESS = 0.15, 0.1  # shares of players: with no tastes; who care for no prize
TARGETED, MANY_TARGETED = 0.1, 0.75  # the second where there are several things to go for, and no Goal
ACTION_TASTE, STATE_TASTE, PULL, SWITCH, EFFORT = 0.5, 0.25, 3.0, 0.2, 0.15
LONGEST_STRIDE, NEAR = 0.5, 0.5  # in spreads


class Wish(NamedTuple):
    """Each part is [N, ·]."""

    ambition: Tensor  # how much they care for the scene's rewards, mishaps aside
    actions: Tensor  # a taste for each stick's direction and each key
    states: Tensor  # a taste for high or low values of a few observations, which gives them habits
    pulls: Tensor  # a wish to bring a few neighbouring observations to zero, which gives them targets
    calm: Tensor  # their dislike of switching
    thrift: Tensor  # their dislike of pushing a stick


class Wishes(nn.Module):
    """Draws wishes z, and gives the reward r_z of a player who has one, in units of a usual step's reward."""

    columns: Tensor  # of the state, that tastes are for
    control: Tensor  # how directly the actions move each of those, from 0 to 1
    aimable: Tensor  # the same, for those that can be brought to zero
    targeted: Tensor  # the share of players who have a target of their own

    def __init__(self, state_size: int, sticks: int, action_size: int, has_goal: bool) -> None:
        super().__init__()
        self.count, self.sticks, self.has_goal = min(state_size, MOST_TASTES), sticks, has_goal
        self.parts = [1, action_size, self.count, self.count, 1, 1]
        self.size = sum(self.parts)
        self.register_buffer("columns", torch.arange(self.count))
        self.register_buffer("control", torch.ones(self.count))
        self.register_buffer("aimable", torch.ones(self.count))
        self.register_buffer("targeted", torch.zeros(()))

    def survey(self, states: Tensor, actions: Tensor, moves: Tensor) -> None:
        """Find what a player can affect and aim for, from random play.  [N, S], encoded [N, E], [N, S].

        Offsets to several things show as values around zero that move together, and yet differ.
        """
        moves = moves.clamp(*moves.quantile(torch.tensor([0.02, 0.98]), 0))  # a respawn is no move
        control = _correlations(actions, moves).amax(0)
        self.columns = columns = control.topk(self.count).indices.sort().values
        self.control = (control / control.max().clamp(min=1e-6))[columns].clamp(min=0.02)
        states, moves = states[:, columns], moves[:, columns]
        self.aimable = self.control * (states.mean(0).abs() < states.std(0))
        twins = (_correlations(moves, moves) > 0.7) & (_correlations(states, states) < 0.7)
        several = bool((self.aimable[twins.any(1)] > 0.5).sum() > 1) and not self.has_goal
        self.targeted.fill_(MANY_TARGETED if several else TARGETED * bool(self.aimable.any()))

    def split(self, z: Tensor) -> Wish:
        return Wish(*z.split(self.parts, 1))

    def plain(self, n: int) -> Tensor:
        """The wish of a player who wants the scene's reward, and to switch no more than it takes."""
        z = torch.zeros(n, self.size)
        z[:, 0], z[:, -2] = 1.0, 0.1
        return z

    def draw(self, n: int) -> Tensor:
        kind, ambition, fancy, pull, calm, thrift = torch.rand(6, n, 1)
        aimless, targeted = kind < AIMLESS, torch.rand(n, 1) < self.targeted
        actions = torch.randn(n, self.parts[1]) * torch.where(aimless, fancy, 0.5 * fancy**2)
        few = torch.rand(n, self.count) < min(0.4, TASTES / self.count)
        states = torch.randn(n, self.count) * few * self.control.sqrt().clamp(min=0.5) * ~targeted
        middle = torch.multinomial(self.aimable + 1e-6, n, replacement=True)[:, None]
        pulls = ((torch.arange(self.count) - middle).abs() <= 1) * self.aimable * (0.5 + pull) * targeted
        z = torch.cat(Wish((0.3 + 0.7 * ambition) * ~aimless, actions, states, pulls, calm, thrift), 1)
        return torch.where(kind > 1 - PLAIN, self.plain(n), z)

    def place(self, z: Tensor, before: Tensor, after: Tensor, origin: Tensor) -> tuple[Tensor, ...]:
        """What a move between two normalized states, with zero at `origin`, is to them.  -> [N] each.

        That is their taste for where it ends, their progress toward their target, and how near that target
        it began: from 0 to 1, and 1 if they have none.
        """
        wish, states = self.split(z), torch.stack([before, after]).index_select(2, self.columns)
        was, now = (states - origin[self.columns]).abs()
        closer = (was - now).clamp(-LONGEST_STRIDE, LONGEST_STRIDE)
        taste, progress = STATE_TASTE * wish.states * states[1].tanh(), PULL * wish.pulls * closer
        distance = (wish.pulls * was).sum(1) / wish.pulls.sum(1).clamp(min=1e-6)
        return taste.sum(1), progress.sum(1), (-((distance / NEAR) ** 2)).exp()

    def style(self, z: Tensor, action: Tensor, last: Tensor) -> Tensor:
        """How much they like this encoded action after the last.  -> [N]."""
        wish = self.split(z)
        liking = ACTION_TASTE * wish.actions * action - SWITCH * wish.calm * (action - last).square()
        return liking.sum(1) - (EFFORT * wish.thrift * action[:, : self.sticks].square()).sum(1)


def _correlations(a: Tensor, b: Tensor) -> Tensor:
    """The size of each column's correlation with each.  [N, A], [N, B] -> [A, B]."""
    a, b = (nn.functional.normalize(t - t.mean(0), dim=0) for t in (a, b))
    return (a.T @ b).abs()
