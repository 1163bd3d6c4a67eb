"""One assistant for everyone, with no recordings: it works out who is playing while they play."""

import logging
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.check import Check
from steadyhand.assist.online_transfer import KINDS, OnlineTransfer, PlayerModel
from steadyhand.assist.trial import Arm
from steadyhand.beliefs.choice import ALPHAS, STEADY, Candidate, Findings, best_player
from steadyhand.beliefs.likelihood import CHUNK
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_learner import ValueLearner
from steadyhand.core.spec import Spec
from steadyhand.nn.optimizer import Optimizer
from steadyhand.people.crowd import Crowd
from steadyhand.planning.soft_value import SoftValue

CORRECT_NOISES, MISGUIDED_NOISE = (0.6, 1.5, 4.0), 0.8  # of the kinds that the posterior is over
STATES, UPDATES, BATCH, RATE = 24_000, 2000, 256, 3e-3
MOST_CHANCES = 1 << 26  # kept to train the player model on
CROWD = 256

log = logging.getLogger(__name__)


def train_player_model(
    player_model: PlayerModel, value: SoftValue, x: Tensor, physics: Tensor, noise: Tensor
) -> None:
    """Copy how each kind of person chooses in x, by cross-entropy.  [N, D], [KINDS, P], [KINDS]."""
    valid = value.dynamics.options.valid
    with torch.no_grad():
        parts = x[:, None].split(max(1, CHUNK // (KINDS * valid.numel())))
        wanted = torch.cat([(value.q(part, physics) / noise[:, None, None]).softmax(-1) for part in parts])
    optimizer = Optimizer(player_model.parameters())
    for update in range(UPDATES):
        rows = torch.randint(len(x), (BATCH,))
        # Softmax is several times faster along a first dimension than along a short last one.
        logs = player_model(x[rows]).movedim(-1, 0).log_softmax(0)
        optimizer.step(-(wanted[rows].movedim(-1, 0) * logs).sum(0).mean(), RATE * (1 - update / UPDATES))


class OnlineSoftQ(ValueLearner):
    def __init__(self, settings: Settings, spec: Spec, seed: int) -> None:
        super().__init__(settings, spec, None, seed)
        self.player_model = PlayerModel(self.value.dynamics)
        self.candidates = [Candidate("online", alpha) for alpha in reversed(ALPHAS)]

    def model_the_player(self) -> Check:
        log.info("Learning how %d kinds of people steer.", KINDS)
        dynamics = self.value.dynamics
        x = self.trainer.typical(min(STATES, MOST_CHANCES // (KINDS * dynamics.options.valid.numel())))
        # The posterior also asks what each kind would do here for a goal that is not theirs.
        x[::2, dynamics.state_size :] = dynamics.goals[torch.randint(len(dynamics.goals), (len(x[::2]),))]
        x[::2, dynamics.state_size :] += x[::2, : dynamics.state_size] @ dynamics.goal_drift
        misguided = self.trainer.beliefs(KINDS - len(CORRECT_NOISES), seed=0)
        physics = torch.cat([torch.ones(len(CORRECT_NOISES), len(dynamics.physics)), misguided])
        noise = torch.tensor([*CORRECT_NOISES, *[MISGUIDED_NOISE] * len(misguided)])
        train_player_model(self.player_model, self.value, x, physics, noise)

        assistant = self.tolerating(0.5)  # serves all tolerances in one batch, since α = 1 − assistance
        arms = [Arm(str(candidate), assistant, 1 - candidate.alpha) for candidate in self.candidates]
        people = Crowd(self.value, self.trainer.beliefs(CROWD, seed=1), STEADY), best_player(self.value)
        self.findings = Findings()
        return Check(
            self.spec,
            self.columns,
            *people,
            arms,
            self.settings.check_steps,
            self.seed,
            smooth_blocks=False,
            imposing=range(len(arms)),
            prize=self.prize,
            exported=lambda n: self.tolerating(self.candidates[n].alpha),
        )

    def tolerating(self, alpha: float) -> Assistant:
        return Assistant(
            self.seen_columns, self.options, OnlineTransfer(self.value, self.player_model, alpha)
        )

    def assistant(self) -> Assistant:
        candidate = self.findings.candidate
        return super().assistant() if candidate == Candidate() else self.tolerating(candidate.alpha)

    def state(self) -> dict[str, Any]:
        return super().state() | {"reader": self.player_model.state_dict()}

    def recall(self, state: dict[str, Any]) -> None:
        super().recall(state)
        self.player_model.load_state_dict(state["reader"])
