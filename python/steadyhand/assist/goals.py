"""What a scene's goals are like: whether they move with the agent, and whether they can be listed."""

import torch
from torch import Tensor, nn

MOST_GOALS = 64
SAME = 0.02  # Anchors that are nearer than this share of their spread are one goal.
SEEN_EACH = 4  # A list counts as complete once there have been so many episodes for each goal, on average.


class Goals(nn.Module):
    """goal = anchor + state @ drift, where the anchor stays put.

    A target's position has no drift. Its offset from the agent drifts against the agent's position. Any other
    goal that changes, such as an offset in the agent's own frame, is its own anchor and cannot be listed.
    """

    drift: Tensor
    middle: Tensor
    spread: Tensor
    anchors: Tensor
    count: Tensor  # how many of `anchors` are listed goals; 0 if they are just examples

    def __init__(self, state_size: int, goal_size: int) -> None:
        super().__init__()
        self.state_size = state_size
        self.register_buffer("drift", torch.zeros(state_size, goal_size))
        self.register_buffer("middle", torch.zeros(goal_size))
        self.register_buffer("spread", torch.ones(goal_size))
        self.register_buffer("anchors", torch.zeros(MOST_GOALS, goal_size))
        self.register_buffer("count", torch.zeros((), dtype=torch.long))

    @property
    def listed(self) -> Tensor:
        """Each goal's anchor: [goals, goal size]."""
        return self.anchors[: int(self.count)]

    def anchor(self, x: Tensor) -> Tensor:
        """The part of the goal that stays put.  State and goal [N, D] -> [N, goal size]."""
        return x[:, self.state_size :] - x[:, : self.state_size] @ self.drift

    def fit(self, before: Tensor, after: Tensor, firsts: Tensor) -> None:
        """From states and goals one decision apart, and those with which episodes began. Each is [N, D]."""
        self.drift = _drift(*(after - before).double().tensor_split([self.state_size], 1)).float()
        anchors = self.anchor(torch.cat([firsts, before]))
        self.middle, self.spread = anchors.mean(0), anchors.std(0).clamp(min=1e-3)
        picked = self.far_apart(anchors, MOST_GOALS + 1)
        listed = len(picked) <= max(1, min(MOST_GOALS, len(firsts) // SEEN_EACH))
        self.count.fill_(len(picked) * listed)
        examples = picked if listed else anchors[torch.randint(len(anchors), (MOST_GOALS,))]
        self.anchors = examples.repeat(MOST_GOALS, 1)[:MOST_GOALS]

    def far_apart(self, anchors: Tensor, most: int) -> Tensor:
        """All the distinct anchors or, of more than `most`, so many by farthest-point sampling."""
        scaled, picked = anchors / self.spread, [0]
        gaps = (scaled - scaled[0]).abs().amax(1)
        while gaps.max() > SAME and len(picked) < most:
            picked.append(int(gaps.argmax()))
            gaps = gaps.minimum((scaled - scaled[picked[-1]]).abs().amax(1))
        return anchors[picked]

    def draw(self, n: int) -> Tensor:
        """Random anchors: [n, goal size]."""
        return self.anchors[torch.randint(int(self.count) or MOST_GOALS, (n,))]


def with_each_goal(state: Tensor, anchors: Tensor, drift: Tensor) -> Tensor:
    """A state beside each goal, as that reads from there.  [..., S] -> [..., goals, D]."""
    # Placing by product and sum keeps the exported graph free of shapes that are computed at run time.
    size = int(drift.shape[0])
    placed = state @ torch.cat([torch.eye(size), drift], 1)
    return placed.unsqueeze(state.ndim - 1) + nn.functional.pad(anchors, (size, 0))


def _drift(moves: Tensor, changes: Tensor) -> Tensor:
    """The linear map from a state's move to the goal's change, or zeros if none explains nearly all steps."""
    drift, kept = moves.new_zeros(moves.shape[1], changes.shape[1]), torch.ones(len(moves), dtype=torch.bool)
    typical = changes.abs().amax(1).quantile(0.9) if len(changes) else 0
    if typical == 0:
        return drift
    for _ in range(4):  # a goal that jumps to the next target must not bend the fit
        fit = torch.linalg.lstsq(moves[kept], changes[kept], driver="gelsd", rcond=1e-5).solution
        misses = (moves @ fit - changes).abs().amax(1)
        kept = misses <= misses.quantile(0.9)
    return fit if misses.quantile(0.9) < 1e-2 * typical else drift
