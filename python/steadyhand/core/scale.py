"""The values that a scene's physics may be believed to have, and the coordinates in which they are fitted."""

import math

import torch
from torch import Tensor


class Scale:
    """Multiples of the real values, fitted by their logarithms. Reality is at the coordinates' origin."""

    bounds = (math.log(0.33), math.log(2.3))  # of a coordinate: the beliefs that a value is trained for
    spread = 0.6  # of the prior around reality
    value_error = 0.14  # spread of an estimate that more recordings would not remove, as seen on the lander
    trusted = math.inf  # decisions past which more of them would only magnify the value's error
    wide = math.log(2.0)  # an interval longer than this pins little down
    together = False  # whether one misconception usually accounts for all the values

    def coordinates(self, physics: Tensor) -> Tensor:
        return physics.log()

    def physics(self, coordinates: Tensor) -> Tensor:
        return coordinates.exp()

    def possible(self, coordinates: Tensor) -> Tensor:
        """The nearest physics that mean something, be they past the bounds."""
        return self.physics(coordinates)

    def cornered(self, coordinates: Tensor) -> bool:
        """Whether several are at a bound. One alone may just be a belief near the edge."""
        return int(((coordinates[:, None] - torch.tensor(self.bounds)).abs() < 1e-3).sum()) > 1

    def spanning(self, uniform: Tensor) -> Tensor:
        """Physics of people of every belief, from points of the unit cube. [n, P] -> [n, P]."""
        low, high = self.bounds
        return self.physics(low + (high - low) * uniform)

    def near(self, physics: Tensor, n: int) -> Tensor:
        """[P] -> [n, P]."""
        return self.possible(self.coordinates(physics) + 0.15 * torch.randn(n, len(physics)))


class Shares(Scale):
    """How much of each real effect a person reckons with, from none to all of it."""

    bounds = (-1.0, 0.0)
    spread = 2.0
    value_error = 0.03
    trusted = 100  # a share at 0 hides others, and then all their sway on the value is its error
    wide = 0.4
    together = True

    def coordinates(self, physics: Tensor) -> Tensor:
        return physics - 1

    def physics(self, coordinates: Tensor) -> Tensor:
        return coordinates + 1

    def possible(self, coordinates: Tensor) -> Tensor:
        return self.physics(coordinates).clamp(0, 1)

    def cornered(self, coordinates: Tensor) -> bool:
        return False  # none and all are the commonest beliefs

    def spanning(self, uniform: Tensor) -> Tensor:
        """Half of them have all their values alike, and many are at either end."""
        alike = (997 * uniform[:, -1:]).frac() < 0.5
        return (1.3 * torch.where(alike, uniform[:, :1], uniform) - 0.2).clamp(0, 1)
