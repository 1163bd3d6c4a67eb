"""Any scene's dynamics, rewards and endings, learned from its steps, and how a person may misjudge them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from steadyhand.assist.goals import Goals
from steadyhand.beliefs.landmarks import LANDMARKS, landmarks
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import Spec
from steadyhand.nn.mlp import accept_fewer_inputs, mlp
from steadyhand.planning.dynamics import Dynamics, TransitionBatch
from steadyhand.scenes.scene import Outcome

HIDDEN = 64
INERTIA_DECISIONS = 20
DRIVEN_SHARE = 0.6  # of a value's usual change, which an action must cause for the value to count as driven
TEMPERATURE = 0.02
MAX_GOALS = 12  # that stand in for all, where there are too many to list
STILL = 1e-3  # of the goals' spread, in a decision


class LearnedDynamics(Dynamics):
    """x′ = x + passive(s) + Σⱼ uⱼ(a) effectⱼ(s), with one effect for each setting j of each action axis.

    "Driven" values are those that actions change directly, usually the velocities. A belief scales

        speed     all of a decision's change
        drift     what happens to driven values of their usual size with no input: gravity, wind
        inertia   how much of them is left after 20 decisions
        gain_…    the effect of one continuous axis, or of one option of a branch
    """

    middle: Tensor
    spread: Tensor
    change_scale: Tensor
    driven: Tensor  # [D], 1 for the driven values
    centred: Tensor  # [state_size], 1 for the values that are taken at their median in measuring the drift
    landmarks: Tensor
    tau: Tensor  # `temperature`, as it is stored

    def __init__(self, options: DiscretizedActions, state_size: int, goal_size: int) -> None:
        super().__init__()
        self.options, self.state_size, self.temperature = options, state_size, TEMPERATURE
        size, self.feature_size = state_size + goal_size, state_size + goal_size + LANDMARKS
        settings = [(axis, level) for axis, levels in enumerate(options.levels) for level in levels[1:]]
        gains = [
            f"gain_{axis}" if axis < options.continuous else f"gain_{axis}_{level:g}"
            for axis, level in settings
        ]
        names = list(dict.fromkeys(gains))
        self.physics = ("speed", "drift", "inertia", *names)
        self.axes, self.levels = (torch.tensor(column) for column in zip(*settings, strict=True))
        self.spacing = torch.where(self.axes < options.continuous, 0.5, 1.0)
        self.uses = self._settings(options.actions.flatten(0, 1))  # [O, J]
        self.gain_of = torch.tensor([[float(gain == name) for gain in gains] for name in names])  # [gains, J]
        self.dynamics = mlp(state_size, HIDDEN, 2, (1 + len(settings)) * size)
        # Of arriving somewhere: Φ, the reward for going on, the reward for ending, the ending's logit.
        self.judge = mlp(self.feature_size, HIDDEN, 3, 4)
        accept_fewer_inputs(self.judge[0])
        self.cost = nn.Parameter(torch.zeros(len(settings)))
        for name, tensor in {
            "middle": torch.zeros(size),
            "spread": torch.ones(size),
            "change_scale": torch.ones(size),
            "move_scale": torch.ones(state_size),
            "driven": torch.zeros(size),
            "centred": torch.zeros(state_size),
            "landmarks": torch.zeros(size + 1, LANDMARKS),
            "tau": torch.tensor(TEMPERATURE),
            "reward_scale": torch.ones(()),
            "goals": torch.zeros(1, goal_size),
            "goal_drift": torch.zeros(state_size, goal_size),
        }.items():
            self.register_buffer(name, tensor)
        self.relative = False  # whether the goal moves with the state
        self._register_load_state_dict_pre_hook(LearnedDynamics._prepare_for, with_module=True)

    @classmethod
    def of(cls, spec: Spec, goal_indices: Sequence[int]) -> "LearnedDynamics":
        sizes = len(spec.state_columns(goal_indices)), len(spec.goal_columns(goal_indices))
        return cls(DiscretizedActions(spec.continuous, spec.branches), *sizes)

    def labels(self, spec: Spec) -> dict[str, str]:
        """Each gain's name in words, such as `steer: left` for `gain_1_1`."""
        controls, gains = spec.controls, self.physics[3:]
        names = {}
        for gain, setting in zip(gains, self.gain_of.argmax(1), strict=True):
            control = controls[self.axes[setting]]
            names[gain] = control.name + f": {control.at(self.levels[setting].item())}" * bool(
                control.options
            )
        return names

    def _prepare_for(self, saved: dict[str, Tensor], prefix: str, *_: object) -> None:
        """A checkpoint has its own number of goals. Four of the buffers are optional in it."""
        for name, default in {"goal_drift": 0.0, "centred": 0.0, "landmarks": 0.0, "tau": 0.01}.items():
            saved.setdefault(prefix + name, torch.full_like(self.get_buffer(name), default))
        self.goals, self.temperature = saved[f"{prefix}goals"].clone(), saved[f"{prefix}tau"].item()
        self.relative = bool(saved[f"{prefix}goal_drift"].any())

    def _with_goal(self, change: Tensor) -> Tensor:
        """A relative goal follows the state's change exactly, also under a belief."""
        if not self.relative:
            return change
        moved = change[..., : self.state_size]
        return torch.cat([moved, moved @ self.goal_drift], -1)

    def _scaled(self, x: Tensor) -> Tensor:
        return ((x - self.middle) / self.spread).clamp(-8, 8)

    def features(self, x: Tensor) -> Tensor:
        """x, and then its distances from where the scene is won, on a scale that is finest there."""
        x = self._scaled(x)
        away = x @ self.landmarks[:-1] + self.landmarks[-1]
        return torch.cat([x, 0.6 * away.sign() * away.abs().log1p()], -1)

    def _parts(self, x: Tensor, kept: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
        """The passive change [..., 1, D] and the effects [..., J, D], from the state and never the goal."""
        parts = self.dynamics(self._scaled(x)[..., : self.state_size] * kept)
        parts = parts.unflatten(-1, (1 + len(self.cost), len(self.middle))) * self.change_scale
        return parts[..., :1, :], parts[..., 1:, :]

    def moves(self, x: Tensor, physics: Tensor) -> Tensor:
        passive, effects = self._parts(x)
        speed, drift, inertia, gains = physics.unsqueeze(-2).split([1, 1, 1, len(self.gain_of)], -1)
        pull, x = self._parts(x, 1 - self.centred)[0], x.unsqueeze(-2)
        passive = passive + self.driven * ((drift - 1) * pull + inertia.log() / INERTIA_DECISIONS * x)
        return x + self._with_goal(speed * (passive + (self.uses * (gains @ self.gain_of)) @ effects))

    def outcomes(self, after: Tensor) -> Outcome:
        potential, going_on, ending, logit = self.judge(self.features(after)).unbind(-1)
        end = logit.sigmoid()
        bonus = (1 - end) * (going_on + self.uses @ self.cost) * 0.01 + end * ending
        return Outcome(potential * self.reward_scale, bonus * self.reward_scale, end)

    def _settings(self, action: Tensor) -> Tensor:
        """How far an action uses each setting. A stick between two levels uses both.  [N, A] -> [N, J]."""
        return (1 - (action[:, self.axes] - self.levels).abs() / self.spacing).relu()

    def residual(self, steps: TransitionBatch) -> Tensor:
        """What really happened, less what the model expected. [N, D]."""
        passive, effects = self._parts(steps.x)
        expected = (passive + self._settings(steps.action)[:, None] @ effects)[:, 0]
        return steps.after - steps.x - self._with_goal(expected)

    def misses(self, steps: TransitionBatch) -> Tensor:
        """The residuals, as shares of a usual change. [N, D]."""
        return self.residual(steps) / self.change_scale.clamp(min=1e-9)

    def loss(self, steps: TransitionBatch, endings: TransitionBatch, ending_rate: float) -> Tensor:
        """`steps` went on, and `endings` terminated, as `ending_rate` of all steps do.

        Moves have a robust error, so that a rare collision does not bend the model of free motion. Rewards
        have a squared one, since a rare reward must count for its mean.
        """
        error, counts = self.misses(steps), [len(steps.x), len(endings.x)]
        both = TransitionBatch(*map(torch.cat, zip(steps, endings, strict=True)))
        before, after = self.judge(self.features(torch.stack([both.x, both.after])))
        potential, going_on, ending, logit = after.unbind(-1)
        bonus = torch.where(
            both.terminated, ending, 0.01 * (going_on + self._settings(both.action) @ self.cost)
        )
        squares = (potential - before[:, 0] + bonus - both.reward / self.reward_scale).square()
        nll = nn.functional.softplus(torch.where(both.terminated, -logit, logit))
        (step_error, ending_error), (step_nll, ending_nll) = (
            [part.sum() / max(1, len(part)) for part in each.split(counts)] for each in (squares, nll)
        )
        # The state just before an ending was none, which shows best where endings begin.
        brink_nll = nn.functional.softplus(before[counts[0] :, 3]).sum() / max(1, counts[1])
        return (
            nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.2)
            + 20 * (step_error + 1e-8).sqrt()
            + 1.5 * (ending_error + 1e-8).sqrt()
            + 60 * ((1 - ending_rate) * step_nll + ending_rate * (ending_nll + brink_nll))
            + 0.04 * going_on.abs().mean()  # so that what can be a potential becomes one
            + 1e-3 * potential.mean().square()
        )

    @torch.no_grad()
    def calibrate(self, steps: TransitionBatch, endings: TransitionBatch, gamma: float) -> None:
        """Set the units, from steps that went on and steps that terminated."""
        x = steps.x
        self.middle = x.median(0).values
        typical = 1.5 * (x - self.middle).abs().mean(0)
        widest = (x - self.middle).abs().amax(0) / 4
        rare = (x == self.middle).float().mean(0) > 0.5  # such as a contact flag
        self.spread = torch.where(rare, 2 * widest, typical)
        self.spread[self.spread < 1e-6] = 1.0
        self.landmarks = landmarks(self._scaled(x), self._scaled(endings.after), endings.reward)
        change = (steps.after - steps.x).abs().mean(0)
        is_state = torch.arange(len(change)) < self.state_size
        self.change_scale = torch.where(is_state, change.maximum(0.002 * self.spread), change)
        self.move_scale = self.change_scale[: self.state_size].clone()
        running = steps.reward.abs().mean().nan_to_num() * 0.3 / (1 - gamma)
        ending = endings.reward.abs().mean().nan_to_num()
        self.reward_scale = torch.stack([running, ending, steps.reward.abs().max() / 2]).max()
        if self.reward_scale == 0:
            self.reward_scale = torch.ones(())

    @torch.no_grad()
    def survey(self, steps: TransitionBatch) -> None:
        """Find the driven values."""
        _, effects = self._parts(steps.x)
        share = effects.abs().median(0).values.amax(0) / self.change_scale.clamp(min=1e-9)
        share[self.state_size :] = 0.0
        self.driven = (share > min(DRIVEN_SHARE, share.max().item() / 2)).float()
        self.centred = self.driven[: self.state_size].clone()

    @torch.no_grad()
    def find_goals(self, steps: TransitionBatch) -> bool:
        """List the goals, and say whether that works: whether they stay put, or move only with the state."""
        if len(self.middle) == self.state_size:
            return True
        goals = Goals(self.state_size, len(self.middle) - self.state_size)
        with torch.random.fork_rng([]):
            goals.fit(steps.x, steps.after, firsts=steps.x)
        anchors = goals.anchor(steps.x)
        self.goal_drift, self.relative = goals.drift, bool(goals.drift.any())
        self.goals = goals.listed if goals.count else goals.far_apart(anchors, MAX_GOALS)
        wander = ((goals.anchor(steps.after) - anchors).abs() / goals.spread).amax(1)
        return self.relative or bool(goals.count) or bool(wander.quantile(0.9) < STILL)
