"""The batched driver: reports in, actions out, with the learners' work done while the scene steps."""

import itertools
from collections import deque
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from mlagents.plugins.stats_writer import register_stats_writer_plugins
from mlagents.trainers.environment_parameter_manager import EnvironmentParameterManager
from mlagents.trainers.settings import RunOptions
from mlagents.trainers.stats import StatsReporter
from mlagents.trainers.training_status import GlobalTrainingStatus
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfig, EngineConfigurationChannel
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel
from mlagents_envs.side_channel.side_channel_manager import SideChannelManager
from mlagents_envs.side_channel.stats_side_channel import StatsSideChannel

from steadyhand.bridge.player import configure
from steadyhand.bridge.wire import Connection
from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.scenes.spec import MAX_AGENTS, Spec
from steadyhand.training.job import Plan
from steadyhand.training.run import Run


class Driver:
    def __init__(self, options: RunOptions, plans: dict[str, Plan], seed: int) -> None:
        self.options, self.plans, self.seed = options, plans, seed
        self.runs: dict[str, Run] = {}
        self.logs = Path(options.checkpoint_settings.run_logs_dir)
        self.status = str(self.logs / "training_status.json")
        if options.checkpoint_settings.resume:
            GlobalTrainingStatus.load_state(self.status)
        self.lessons = EnvironmentParameterManager(
            options.environment_parameters, seed, options.checkpoint_settings.resume
        )
        self.parameters, self.engine, self.stats = (
            EnvironmentParametersChannel(),
            EngineConfigurationChannel(),
            StatsSideChannel(),
        )
        self.channels = SideChannelManager([self.parameters, self.engine, self.stats])

    def train(self, scene: Scene | None, agents: int, port: int, host: str) -> None:
        """On `scene` in this process, or on builds or the editor. However it ends, the runs are saved."""
        env = self.options.env_settings
        with ExitStack() as stack:
            stack.callback(self._save)
            if scene:
                self._in_process(Simulation(scene, min(agents * env.num_envs, MAX_AGENTS)))
            elif not env.env_path and not any(
                p.inference or p.job.needs_scene(p) for p in self.plans.values()
            ):
                for name, plan in self.plans.items():
                    self._start(replace(plan.recordings[0].spec, behavior=name)).advance()
            else:
                scenes = [
                    stack.enter_context(closing(self._connect(n, port, host))) for n in range(env.num_envs)
                ]
                self._over_the_wire(scenes)

    def _connect(self, worker: int, port: int, host: str) -> Connection:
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
        while not (run.step >= run.plan.settings.max_steps if run.plan.inference else run.steering.finished):
            if reset:
                simulation.begin(next(seeds))
            run.stream.ended += simulation.play(run.steering)
            news, reset = self._advance()
            configure([simulation], news)

    def _over_the_wire(self, scenes: list[Connection]) -> None:
        news = self._side_channel()
        for worker, scene in enumerate(scenes):
            scene.greet(self.seed + worker, self.options.env_settings.num_areas)
            scene.send(None, news)
        news, reset = b"", False
        while not (self.runs and all(run.steering.finished for run in self.runs.values())):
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
        if not self.options.environment_parameters:
            return b"", False
        changed, reset = self.lessons.update_lessons(
            {name: run.step for name, run in self.runs.items()},
            {name: plan.settings.max_steps for name, plan in self.plans.items()},
            {name: list(run.returns) for name, run in self.runs.items()},
        )
        for run in self.runs.values() if changed else ():
            run.returns.clear()
        return self._side_channel() if changed else b"", reset

    def _answer(self, worker: int, scene: Connection) -> dict[str, np.ndarray]:
        actions = {}
        for name, reports in scene.receive().items():
            run = self.runs.get(scene.specs[name].behavior) or self._start(scene.specs[name])
            actions[name] = run.stream.step(replace(reports, agents=reports.agents + (worker << 32)))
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
        run = Run(self.plans[name], spec, StatsReporter(name), returns)
        if not self.runs:
            StatsReporter.writers = register_stats_writer_plugins(self.options)
            self.logs.mkdir(parents=True, exist_ok=True)
            if not self.options.checkpoint_settings.inference:
                config = yaml.safe_dump(self.options.as_dict(), sort_keys=False)
                write_atomically(self.logs.with_name("configuration.yaml"), config.encode())
        self.runs[name] = run
        return run

    def _save(self) -> None:
        for run in self.runs.values():
            run.save()
        if self.runs:
            GlobalTrainingStatus.save_state(self.status)
