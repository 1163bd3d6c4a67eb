"""Recordings of a scripted player in a Gymnasium game."""

from collections.abc import Callable
from contextlib import closing

from gymnasium.vector import VectorEnv

from steadyhand.assist.trial import Arm, Trial
from steadyhand.bridge.demonstrations import as_recording
from steadyhand.bridge.gym import GymEnv, Player, make_vector_env
from steadyhand.bridge.recording import Recording
from steadyhand.core.stream import play_out
from steadyhand.people.scripted import AtTheControls


def record(
    gym: str, behavior: str, seat: Callable[[VectorEnv], Player], episodes: int, seed: int
) -> Recording:
    """`seat` makes the player of all the environment's agents."""
    with closing(GymEnv(make_vector_env(gym, episodes), behavior)) as game:
        game.player, inputs = seat(game.envs), game.spec.pilot_columns()[:-2]
        trial = Trial(game.spec, inputs, AtTheControls(), [Arm("alone")], episodes, seed, shown=episodes)
        play_out(game, trial, seed)
        return as_recording(trial.scores()[0].shown, game.spec)
