"""Gymnasium environments as scenes, and scripted players."""

import textwrap
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from helpers import cli, write_config

from steadyhand.bridge.gym import GymEnv, make_vector_env
from steadyhand.bridge.spaces import Actions
from steadyhand.core.stream import Stream
from steadyhand.errors import InputError


class Counter(gymnasium.Env):
    """Counts to its length, and pays the count. Odd lengths end by a time-out."""

    observation_space = spaces.Dict({"state": spaces.Box(0, 9, (1,)), "Goal": spaces.Discrete(2)})
    action_space = spaces.Discrete(2)

    def __init__(self, length):
        self.length = length

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return {"state": np.float32([0]), "Goal": 1}, {"action_mask": np.int8([1, 0])}

    def step(self, action):
        self.count += 1
        done, seen = self.count == self.length, {"state": np.float32([self.count]), "Goal": 1}
        info = {
            "count": self.count,
            "note": "text",
            "even": np.bool_(self.count % 2 == 0),
            "action_mask": np.int8([1, 1]),
        }
        return seen, self.count, done and self.length % 2 == 0, done and self.length % 2 == 1, info


@pytest.mark.parametrize("mode", AutoresetMode)
def test_every_autoreset_mode_gives_the_same_episodes(mode):
    class Witness:
        def act(self, decisions):
            first = decisions.steps == 0
            assert (decisions.observations[:, 2] == decisions.steps).all()
            assert (decisions.observations[:, -1] == first).all() and (decisions.masks[:, 1] == ~first).all()
            return decisions.masks[:, :1] * 0

        def observe(self, news):
            assert (news.after[:, 2] == news.observations[:, 2] + 1).all()
            assert (news.terminated == (news.after[:, 2] == 4)).all()

    vector_env = GymEnv(
        SyncVectorEnv([partial(Counter, 3), partial(Counter, 4)], autoreset_mode=mode), "Count"
    )
    assert [(s.name, s.size, s.is_goal) for s in vector_env.spec.sensors[:2]] == [
        ("Goal", 2, True),
        ("state", 1, False),
    ]
    vector_env.counted = 4
    stream, reports = Stream(vector_env.spec, Witness()), vector_env.reset(0)
    for _ in range(20):
        reports = vector_env.step(stream.step(reports))
    assert set(stream.ended) == {(6.0, 3), (10.0, 4)}
    assert vector_env.stats == {"count": {0: 3, 1: 4, 2: 3, 3: 4}, "even": {0: 0, 1: 1, 2: 0, 3: 1}}


def test_mixed_actions_keep_zero_and_come_back_as_they_went():
    stick = spaces.Box(np.float32([-2, 0]), np.float32([2, 10]))
    actions = Actions(spaces.Tuple([spaces.Discrete(3, start=-1), stick, spaces.MultiBinary(2)]))
    assert (actions.continuous, actions.branches) == (2, (3, 2, 2))
    rows = np.float32([[0, 0, 0, 0, 1], [-1, 0.5, 2, 1, 0]])
    gear, sticks, buttons = batch = actions.batch(rows)
    assert (gear.tolist(), sticks.tolist(), buttons.tolist()) == (
        [-1, 1],
        [[0, 0], [-2, 5]],
        [[0, 1], [1, 0]],
    )
    np.testing.assert_array_equal(actions.rows(batch, 2), rows)


def test_cartpole_trains_and_scripted_players_are_scored(tmp_path):
    (tmp_path / "poles.py").write_text(
        textwrap.dedent("""
        def balance(observation):
            return int(observation @ [0.03, 0.1, 1, 0.5] > 0)

        class Tiring:
            steps = 0
            def __call__(self, observation):
                self.steps += 1
                return balance(observation) if self.steps < 50 else 0

        def crowd(envs):
            return lambda observations, first: 0 * first

        def lost(observation):
            return 7
        """)
    )
    hyperparameters = {"batch_size": 256, "buffer_size": 2048, "learning_rate": 3e-3}
    trainer = {"trainer_type": "split_ppo", "max_steps": 40_000, "hyperparameters": hyperparameters}
    cli("train", write_config(tmp_path, {"Pole": trainer}), "--gym=CartPole-v1", "--run-id=run", "--seed=0")
    flags = "evaluate", tmp_path / "results/run/Pole.onnx", "--gym=CartPole-v1", "--episodes=16", "--json"

    def scored(name, *more):
        return cli(*flags, "--person", f"{tmp_path}/poles.py:{name}", *more)

    idle = scored("crowd")
    assert idle["alone"]["length"] < 12 and idle["assisted"]["length"] > 80 and idle["assisted"]["jitter"] > 5
    good = scored("balance", "--assistance=0")
    assert good["alone"]["timeouts"] == 1 and good["assisted"]["jitter"] == 1
    assert 50 < scored("Tiring")["alone"]["length"] < 65
    with pytest.raises(InputError, match="gave 7"):
        scored("lost")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Nowhere-v0", "registered id"),
        ("nowhere:make", "could not be imported"),
        ("os:nothing", "no function"),
        ("os:getcwd", "gave a str"),
    ],
)
def test_a_wrong_name_is_explained(name, cause):
    with pytest.raises(InputError, match=cause):
        make_vector_env(name, 2)
