"""What a scene's goals are like: whether they move with the agent, and whether they can be listed."""

import torch
from torch import Tensor, nn

MOST_GOALS = 64
SAME = 0.02  # of the anchors' spread: nearer ones are one goal
SEEN_EACH = 4  # episodes for each goal, on average, before a list counts as complete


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
        for name, tensor in {
            "drift": torch.zeros(state_size, goal_size),
            "middle": torch.zeros(goal_size),
            "spread": torch.ones(goal_size),
            "anchors": torch.zeros(MOST_GOALS, goal_size),
            "count": torch.zeros((), dtype=torch.long),
        }.items():
            self.register_buffer(name, tensor)

    @property
    def listed(self) -> Tensor:
        return self.anchors[: int(self.count)]

    def anchor(self, x: Tensor) -> Tensor:
        return x[:, self.state_size :] - x[:, : self.state_size] @ self.drift

    def survey(self, before: Tensor, after: Tensor, firsts: Tensor) -> None:
        """From situations one decision apart, and those in which episodes began. Each is [N, D]."""
        self.drift = _drift(*(after - before).double().tensor_split([self.state_size], 1)).float()
        anchors = self.anchor(torch.cat([firsts, before]))
        self.middle, self.spread = anchors.mean(0), anchors.std(0).clamp(min=1e-3)
        scaled, picked = anchors / self.spread, [0]
        gaps = (scaled - scaled[0]).abs().amax(1)
        while gaps.max() > SAME and len(picked) <= MOST_GOALS:
            picked.append(int(gaps.argmax()))
            gaps = gaps.minimum((scaled - scaled[picked[-1]]).abs().amax(1))
        if len(picked) <= max(1, min(MOST_GOALS, len(firsts) // SEEN_EACH)):
            self.count.fill_(len(picked))
        else:
            picked = torch.randint(len(anchors), (MOST_GOALS,)).tolist()
        self.anchors = anchors[(picked * MOST_GOALS)[:MOST_GOALS]]

    def draw(self, n: int) -> Tensor:
        return self.anchors[torch.randint(int(self.count) or MOST_GOALS, (n,))]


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
