"""mlagents-learn's Trainer and Policy, as thin covers for a Steadyhand run."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import attr
import numpy as np
from mlagents.torch_utils import default_device, torch
from mlagents.trainers.action_info import ActionInfo
from mlagents.trainers.behavior_id_utils import BehaviorIdentifiers, get_global_agent_id
from mlagents.trainers.cli_utils import StoreConfigFile
from mlagents.trainers.policy import Policy
from mlagents.trainers.settings import NetworkSettings, TrainerSettings
from mlagents.trainers.trainer import Trainer
from mlagents.trainers.trajectory import Trajectory
from mlagents_envs.base_env import ActionTuple, BehaviorSpec, DecisionSteps

from steadyhand.bridge.messages import is_channels_last, read_sensor
from steadyhand.core.spec import Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import InputError, never_sent
from steadyhand.logs import show_logs
from steadyhand.signals import stop_as_on_ctrl_c
from steadyhand_trainers.checks import require_folder_name
from steadyhand_trainers.settings import TRAINER_TYPES, make_plan

if TYPE_CHECKING:
    from steadyhand.training.run import Run

NO_ACTION = np.zeros((1, 0), np.int32)
TRAJECTORY_STEPS = 8

log = logging.getLogger("steadyhand.adapter")


@contextmanager
def _ours() -> Iterator[None]:
    """Our code runs on the CPU even where ML-Agents defaults to CUDA, and bad input gives no traceback."""
    try:
        with nullcontext() if default_device().type == "cpu" else torch.device("cpu"):
            yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None


def _configured() -> list[str]:
    """The config's behaviors for our trainers. Reading it again also finds repeated keys."""
    from steadyhand_trainers.config_file import read_yaml

    path = getattr(StoreConfigFile, "trainer_config_path", None)
    config = read_yaml(Path(path)) if path else {}
    default, behaviors = config.get("default_settings") or {}, config.get("behaviors") or {}
    return [name for name, own in behaviors.items() if (default | own).get("trainer_type") in TRAINER_TYPES]


class StreamPolicy(Policy):
    """Decisions reach the run as they are asked for; ends of episodes come through trajectories."""

    def __init__(self, run: "Run", behavior_spec: BehaviorSpec) -> None:
        super().__init__(run.plan.seed, behavior_spec, NetworkSettings())
        self.run, self.spec = run, run.spec
        self.turned = [
            is_channels_last(o.shape, o.dimension_property) for o in behavior_spec.observation_specs
        ]

    def _rows(self, sensors: Iterable[np.ndarray]) -> np.ndarray:
        """Each sensor's values for N agents -> [N, D]."""
        upright = (np.moveaxis(x, 3, 1) if turn else x for x, turn in zip(sensors, self.turned, strict=True))
        return np.hstack([values.reshape(len(values), -1) for values in upright])

    def get_action(self, decision_requests: DecisionSteps, worker_id: int = 0) -> ActionInfo:
        n, blocked = len(decision_requests), decision_requests.action_mask
        if not n:
            return ActionInfo.empty()
        agents = decision_requests.agent_id.tolist()
        steps = Steps(
            np.array([get_global_agent_id(worker_id, agent) for agent in agents]),
            self._rows(decision_requests.obs),
            decision_requests.reward + decision_requests.group_reward,
            np.zeros(n, bool),
            np.zeros(n, bool),
            ~np.hstack(blocked) if blocked else np.ones((n, sum(self.spec.branches)), bool),
        )
        with _ours():
            rows = self.run.stream.step(steps)
        action = ActionTuple(
            rows[:, : self.spec.continuous], rows[:, self.spec.continuous :].astype(np.int32)
        )
        return ActionInfo(action, action, {"action": action}, agents)

    # ML-Agents calls these two for every agent at every step, to fill in a field that we never read.
    def save_previous_action(self, agent_ids: list[str], action_tuple: ActionTuple) -> None:
        pass

    def retrieve_previous_action(self, agent_ids: list[str]) -> np.ndarray:
        return NO_ACTION

    def end(self, trajectories: list[Trajectory]) -> None:
        lasts = [trajectory.steps[-1] for trajectory in trajectories]
        cut = np.array([last.interrupted for last in lasts], bool)
        self.run.stream.step(
            Steps(
                np.array([trajectory.agent_id for trajectory in trajectories]),
                self._rows(
                    map(np.array, zip(*(trajectory.next_obs for trajectory in trajectories), strict=True))
                ),
                np.array([last.reward + last.group_reward for last in lasts], np.float32),
                ~cut,
                cut,
                np.ones((len(cut), sum(self.spec.branches)), bool),
            )
        )


class RunTrainer(Trainer):
    started: ClassVar[list[str]] = []  # behaviors

    def __init__(
        self,
        behavior_name: str,
        reward_buff_cap: int,
        trainer_settings: TrainerSettings,
        training: bool,
        load: bool,
        seed: int,
        artifact_path: str,
    ) -> None:
        super().__init__(behavior_name, trainer_settings, training, load, artifact_path, reward_buff_cap)
        self._threaded = False  # a run acts and learns on one thread, whatever the config says
        show_logs()
        stop_as_on_ctrl_c()
        with _ours():
            require_folder_name(behavior_name)
            self.configured = _configured()
            self.plan = make_plan(Path(artifact_path), trainer_settings, seed, load, not training)
        self.run: Run | None = None
        self.started.append(behavior_name)

    @staticmethod
    def get_trainer_name() -> str:
        return "steadyhand"

    @property
    def parameters(self) -> TrainerSettings:
        """ML-Agents keeps `time_horizon` observations of each agent for us, and we need only the last."""
        return attr.evolve(self.trainer_settings, time_horizon=TRAJECTORY_STEPS)

    @property
    def get_step(self) -> int:
        return self.run.step if self.run else 0

    @property
    def should_still_train(self) -> bool:
        return self.is_training and not (self.run and self.run.actor.finished)

    def create_policy(self, parsed_behavior_id: BehaviorIdentifiers, behavior_spec: BehaviorSpec) -> Policy:
        from steadyhand.training.run import Run

        sensors = tuple(
            read_sensor(o.name, o.shape, o.dimension_property, o.observation_type.value)
            for o in behavior_spec.observation_specs
        )
        spec = Spec(self.brain_name, sensors, *behavior_spec.action_spec)
        with _ours():  # teams of one behavior share a run
            self.run = self.run or Run(self.plan, spec, self.stats_reporter, self.reward_buffer)
        return StreamPolicy(self.run, behavior_spec)

    def add_policy(self, parsed_behavior_id: BehaviorIdentifiers, policy: Any) -> None:
        self.policies[parsed_behavior_id.behavior_id] = policy

    def advance(self) -> None:
        assert self.run
        with _ours():
            for queue in self.trajectory_queues:
                trajectories = [queue.get_nowait() for _ in range(queue.qsize())]
                if ended := [trajectory for trajectory in trajectories if trajectory.steps[-1].done]:
                    self.policies[queue.behavior_id].end(ended)
            self.run.advance()

    def end_episode(self) -> None:
        if self.run:
            self.run.stream.forget()

    def save_model(self) -> None:
        if self.run:
            with _ours():
                self.run.save()
        # ML-Agents makes no trainer for such a behavior, and an error here would leave the others unsaved.
        unsent = [name for name in self.configured if name not in self.started]
        if unsent and self.brain_name == self.started[-1]:
            log.error("%s", never_sent(unsent, self.started))
