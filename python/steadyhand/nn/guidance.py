"""All that guides PPO beside the scene's reward: behavioral cloning, and the learned reward signals."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.encoding import ActionEncoder
from steadyhand.core.spec import Spec
from steadyhand.nn.behavioral_cloning import BehavioralCloning
from steadyhand.nn.cloning import in_reaches
from steadyhand.nn.gail import Gail
from steadyhand.nn.novelty import Curiosity, RandomDistillation
from steadyhand.nn.optimizer import Adam
from steadyhand.nn.ppo import PPO
from steadyhand.nn.reward_signal import Moves, RewardSignal
from steadyhand.nn.sequences import shuffled_rows
from steadyhand.nn.settings import SignalSettings

CHUNK = 1024  # rows a pass

Scaling = Callable[[Tensor], Tensor]


class Guidance:
    """For a PPO whose last reward streams are the signals' in its settings. With none, it does nothing.

    `imitated` holds recordings by their demo_path, with `size` values in a situation. `inputs` turns those
    into what the actor reads, and `scaling` into what the signals are shown of live play.
    """

    def __init__(
        self,
        ppo: PPO,
        size: int,
        imitated: Mapping[str, Demonstrations],
        inputs: Scaling,
        scaling: Scaling = lambda x: x,
    ) -> None:
        self.ppo, self.settings, self.axes = ppo, ppo.settings, ppo.actor.axes
        self.encode = ActionEncoder(Spec("", (), self.axes.continuous, tuple(self.axes.branches)))
        self.signals = [self._signal(given, size, imitated, scaling) for given in self.settings.signals]
        self.optimizers = [Adam(w for w in signal.parameters() if w.requires_grad) for signal in self.signals]
        ppo.extrinsic = len(ppo.gammas) - len(self.signals)
        for stream, signal in enumerate(self.signals, ppo.extrinsic):
            ppo.endless[stream] = signal.endless
        given, self.cloning = self.settings.behavioral_cloning, None
        if given and not set(self.axes.indices) <= set(imitated[given.demo_path].unusable):
            self.cloning = BehavioralCloning(
                ppo.actor, imitated[given.demo_path], inputs, given, self.settings
            )
        self.cold = bool(self.cloning)  # whether the actor is still to be warmed up

    def _signal(
        self, given: SignalSettings, size: int, imitated: Mapping[str, Demonstrations], scaling: Scaling
    ) -> RewardSignal:
        layout = self.ppo.actor.layout
        if given.name == "curiosity":
            return Curiosity(size, layout, self.axes, given)
        if given.name == "rnd":
            return RandomDistillation(size, layout, given)
        demos = imitated[given.demo_path]

        def recorded(count: int) -> tuple[Tensor, Tensor]:
            rows = torch.randint(len(demos), (count,))
            return scaling(demos.situations(rows)), self.encode(in_reaches(self.axes, demos.inputs[rows]))

        usable = torch.tensor([axis not in demos.unusable for axis in self.axes.indices])
        return Gail(size, layout, recorded, usable[self.encode.axes], given)

    @torch.enable_grad()
    def warm_up(self) -> None:
        if self.cloning and self.cold:
            self.cloning.warm_up()
        self.cold = False

    def moves(self, x: Tensor, actions: Tensor, after: Tensor) -> Moves:
        """`actions` are along PPO's own axes."""
        return Moves(x, self.encode(actions), after)

    @torch.no_grad()
    def rewards(self, moves: Moves) -> Tensor:
        """Of a whole rollout, with their strengths.  -> [N, signals]."""
        rewards = moves.x.new_zeros(len(moves.x), len(self.signals))
        for stream, signal in enumerate(self.signals):
            signal.survey(moves.x)
            for rows in torch.arange(len(rewards)).split(CHUNK):
                rewards[rows, stream] = signal.settings.strength * signal.reward(moves.rows(rows))
        return rewards

    def update(self, moves: Moves, rewards: Tensor, step: int) -> dict[str, float]:
        """After PPO's update on these moves. As in ML-Agents, a signal takes a step for each of PPO's."""
        stats = self.cloning.update(step) if self.cloning else {}
        for signal, optimizer, earned in zip(self.signals, self.optimizers, rewards.T, strict=True):
            seen = []
            for _ in range(self.settings.num_epoch):
                for batch in shuffled_rows(torch.arange(len(earned)), self.settings.batch_size):
                    loss, figures = signal.loss(moves.rows(batch.rows))
                    optimizer.step(loss, signal.settings.learning_rate)
                    seen.append(torch.stack([*figures.values()]).detach())
            stats |= zip(figures, torch.stack(seen).mean(0).tolist(), strict=True)
            stats[f"Policy/{signal.settings.name.capitalize()} Reward a Decision"] = earned.mean().item()
        return stats

    def _layout(self) -> list[dict[str, list[int]]]:
        """The signals' names and shapes."""
        return [
            {f"{signal.settings.name}.{key}": list(part.shape) for key, part in signal.state_dict().items()}
            for signal in self.signals
        ]

    def _parts(self) -> list[nn.Module | Adam]:
        return [*self.signals, *self.optimizers]

    def state(self) -> dict[str, Any]:
        """PPO's and its own, as two entries of a learner's state."""
        own = {
            "layout": self._layout(),
            "signals": [part.state_dict() for part in self._parts()],
            "cloning": self.cloning.optimizer.state_dict() if self.cloning else None,
            "cold": self.cold,
        }
        return {"ppo": self.ppo.state(), "guidance": own}

    def load(self, state: dict[str, Any]) -> None:
        """From a run with other signals it takes the actor alone, since the values were of other rewards."""
        own = state.get("guidance", {})
        if own.get("layout", []) == self._layout():
            self.ppo.load(state["ppo"])
            for part, saved in zip(self._parts(), own.get("signals", []), strict=True):
                part.load_state_dict(saved)
        else:
            self.ppo.load(self.ppo.state() | {"actor": state["ppo"]["actor"]})
        if self.cloning and own.get("cloning"):
            self.cloning.optimizer.load_state_dict(own["cloning"])
        self.cold &= own.get("cold", False)
