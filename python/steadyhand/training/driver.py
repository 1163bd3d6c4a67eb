"""The batched driver: reports in, actions out, with the learners' work done while the scene steps."""

import itertools
import json
import logging
import sys
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from mlagents.plugins.stats_writer import register_stats_writer_plugins
from mlagents.trainers.environment_parameter_manager import EnvironmentParameterManager
from mlagents.trainers.settings import RunOptions
from mlagents.trainers.stats import StatsReporter
from mlagents.trainers.training_status import GlobalTrainingStatus, StatusMetaData, StatusType
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfig, EngineConfigurationChannel
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel
from mlagents_envs.side_channel.side_channel_manager import SideChannelManager
from mlagents_envs.side_channel.stats_side_channel import StatsSideChannel

from steadyhand.bridge.player import configure
from steadyhand.bridge.wire import Connection
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.errors import InputError, Stopped, never_sent
from steadyhand.files import write_atomically
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.training.job import Plan
from steadyhand.training.run import Run

AGENTS = 64  # in a bundled scene, unless the trainer knows better
PATIENCE = 100  # steps of the scene, after which a behavior that has not come is named

COPIES = 128  # of a plain Gymnasium environment; they step one by one, so more only shorten each one's runs

log = logging.getLogger(__name__)


def _goes_on(run: Run) -> bool:
    """In process nobody can stop the scene, so inference ends at max_steps too."""
    return run.step < run.plan.settings.max_steps if run.plan.inference else not run.actor.finished


class Driver:
    def __init__(self, options: RunOptions, plans: dict[str, Plan], seed: int) -> None:
        self.options, self.plans, self.seed = options, plans, seed
        self.runs: dict[str, Run] = {}
        self.ticks, self.status_saved = itertools.count(1), False
        self.logs = Path(options.checkpoint_settings.run_logs_dir)
        self.configuration = self.logs.with_name("configuration.yaml")
        self.status = self.logs / "training_status.json"
        GlobalTrainingStatus.saved_state.clear()
        if options.checkpoint_settings.resume:
            self._load_status()
        self.lessons = EnvironmentParameterManager(
            options.environment_parameters, seed, options.checkpoint_settings.resume
        )
        self.parameters, self.engine, self.stats = (
            EnvironmentParametersChannel(),
            EngineConfigurationChannel(),
            StatsSideChannel(),
        )
        self.channels = SideChannelManager([self.parameters, self.engine, self.stats])

    @property
    def finished(self) -> bool:
        return bool(self.runs) and all(run.actor.finished for run in self.runs.values())

    def train(
        self,
        scene: Scene | str | None,
        agents: int | None,
        port: int,
        host: str,
        watch: Callable[[], None] = lambda: None,
    ) -> None:
        """On `scene` in this process, or on builds or the editor. However it ends, the runs are saved.

        A `scene` given as text names a Gymnasium environment. `watch` is called after each step.
        """
        env, plans, self.watch = self.options.env_settings, self.plans.values(), watch
        try:
            if scene:
                most_copies = (agents or COPIES) * env.num_envs
                agents = agents or getattr(next(iter(plans)).settings, "agents", AGENTS)
                agents = min(agents * env.num_envs, MAX_AGENTS)
                if isinstance(scene, str):
                    self._in_gymnasium(scene, agents, most_copies)
                else:
                    self._in_process(Simulation(scene, agents))
            elif not env.env_path and not any(p.inference or p.job.needs_scene(p) for p in plans):
                for name, plan in self.plans.items():
                    self._start(replace(plan.recordings[0].spec, behavior=name)).advance()
            else:
                with ExitStack() as stack:
                    self._over_the_wire(
                        [
                            stack.enter_context(closing(self.connect(n, port, host)))
                            for n in range(env.num_envs)
                        ]
                    )
        except Stopped as stop:
            if not self.runs:
                raise
            log.info("%s", stop)
        finally:
            with ExitStack() as saving:  # each, even if another cannot be saved
                saving.callback(self._save_configuration)
                for run in self.runs.values():
                    saving.callback(run.save)
        if self._unsent() and not self.options.checkpoint_settings.inference:
            raise InputError(never_sent(self._unsent(), self.runs))

    def _unsent(self) -> list[str]:
        return [name for name in self.plans if name not in self.runs]

    def connect(self, worker: int, port: int, host: str) -> Connection:
        env, engine = self.options.env_settings, self.options.engine_settings
        arguments = ["-nographics", "-batchmode"] * bool(
            engine.no_graphics or (engine.no_graphics_monitor and worker)
        )
        arguments += ["-logFile", str(self.logs.resolve() / f"Player-{worker}.log"), *(env.env_args or [])]
        return Connection(port + worker, env.timeout_wait, host, env.env_path, arguments)

    def _side_channel(self) -> bytes:
        engine = self.options.engine_settings
        self.engine.set_configuration(EngineConfig(*(getattr(engine, name) for name in EngineConfig._fields)))
        for name, sampler in self.lessons.get_current_samplers().items():
            sampler.apply(name, self.parameters)
        return bytes(self.channels.generate_side_channel_messages())

    def _in_process(self, simulation: Simulation) -> None:
        news, reset, seeds = self._side_channel(), True, itertools.count(self.seed)
        configure([simulation], news)
        run = self._start(simulation.spec)
        while _goes_on(run):
            if reset:
                simulation.begin(next(seeds))
            run.stream.ended += simulation.play(run.actor)
            news, reset = self._advance()
            configure([simulation], news)

    def _in_gymnasium(self, name: str, agents: int, most_copies: int) -> None:
        """The environment takes the name of the config's behavior."""
        from steadyhand.bridge.gym import GymEnv, make_vector_env

        if len(self.plans) > 1:
            raise InputError(f"--gym trains one behavior, but the config has {', '.join(self.plans)}.")
        with closing(
            GymEnv(make_vector_env(name, agents, most_copies), next(iter(self.plans)))
        ) as vector_env:
            configure([vector_env], self._side_channel())
            run, steps = self._start(vector_env.spec), vector_env.reset(self.seed)
            while _goes_on(run):
                actions = run.stream.step(steps)
                if run.job.check:
                    vector_env.counted = sys.maxsize
                    run.scene_stats.heard |= vector_env.take_stats()
                steps = vector_env.step(actions)
                self._advance()

    def _over_the_wire(self, scenes: list[Connection]) -> None:
        news = self._side_channel()
        for worker, scene in enumerate(scenes):
            scene.greet(self.seed + worker, self.options.env_settings.num_areas)
            scene.send(None, news)
        news, reset = b"", False
        while not self.finished:
            for worker, scene in enumerate(scenes):
                actions = self._answer(worker, scene)
                scene.send(None if reset else actions, news)
            for run in self.runs.values() if reset else ():
                run.stream.forget()
            news, reset = self._advance()

    def _advance(self) -> tuple[bytes, bool]:
        """Let the runs learn. Gives a new lesson's news for the scene, and whether that must start afresh."""
        for run in self.runs.values():
            run.advance()
        self.watch()
        if next(self.ticks) == PATIENCE and self._unsent():
            log.warning("The scene has not sent %s yet.", ", ".join(self._unsent()))
        if not self.options.environment_parameters:
            return b"", False
        changed, reset = self.lessons.update_lessons(
            {name: run.step for name, run in self.runs.items()},
            {name: plan.settings.max_steps for name, plan in self.plans.items()},
            {name: list(run.returns) for name, run in self.runs.items()},
        )
        if changed or not self.status_saved:
            self._save_status()
        if changed:
            for run in self.runs.values():
                run.returns.clear()
        return self._side_channel() if changed else b"", reset

    def _answer(self, worker: int, scene: Connection) -> dict[str, np.ndarray]:
        actions = {}
        for name, steps in scene.receive().items():
            run = self.runs.get(scene.specs[name].behavior) or self._start(scene.specs[name])
            actions[name] = run.stream.step(replace(steps, agents=steps.agents + (worker << 32)))
        self.channels.process_side_channel_message(scene.side_channel)
        for name, values in self.stats.get_and_reset_stats().items():
            for run in self.runs.values():
                for value, aggregation in values:
                    run.stats.add_stat(name, value, aggregation)
        return actions

    def _start(self, spec: Spec) -> Run:
        name = spec.behavior
        if name not in self.plans:
            raise InputError(
                f"The scene has a behavior named {name}, but the config has {', '.join(self.plans)}. "
                "Use the name from Behavior Parameters under `behaviors`."
            )
        returns: deque[float] = deque(maxlen=self.lessons.get_minimum_reward_buffer_size(name))
        if first := not self.runs:
            self._require_free_folder()
        run = self.runs[name] = Run(self.plans[name], spec, StatsReporter(name), returns)
        if first:
            self._save_configuration()
            self._save_status()
            StatsReporter.writers = register_stats_writer_plugins(self.options)
        return run

    def _require_free_folder(self) -> None:
        run = self.options.checkpoint_settings
        marks = [self.configuration, *(plan.folder for plan in self.plans.values())]
        if not (run.inference or run.resume or run.force) and any(mark.exists() for mark in marks):
            raise InputError(f"Another run has taken {self.logs.parent} meanwhile. Choose another --run-id.")

    def _save_configuration(self) -> None:
        """An earlier run's stays for as long as all its models do."""
        if any(not (run.plan.inference or run.folder.is_pending) for run in self.runs.values()):
            config = yaml.safe_dump(self.options.as_dict(), sort_keys=False).encode()
            if not self.configuration.exists() or self.configuration.read_bytes() != config:
                write_atomically(self.configuration, config)

    def _load_status(self) -> None:
        try:
            GlobalTrainingStatus.load_state(str(self.status))
        except ValueError:
            raise InputError(
                f"{self.status} is torn. Delete it and --resume: only a curriculum's lesson is lost."
            ) from None

    def _save_status(self) -> None:
        """As ML-Agents does, but whole or not at all, and as soon as a lesson changes."""
        if any(not (run.plan.inference or run.folder.is_untouched) for run in self.runs.values()):
            status = {
                **GlobalTrainingStatus.saved_state,
                StatusType.STATS_METADATA.value: StatusMetaData().to_dict(),
            }
            write_atomically(self.status, json.dumps(status, indent=4).encode())
            self.status_saved = True
