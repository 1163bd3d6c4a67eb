"""Configs as ML-Agents' users write them, under both drivers."""

import pytest
import yaml
from mlagents.trainers.learn import parse_command_line

from steadyhand.errors import InputError
from steadyhand.nn.settings import CloningSettings
from steadyhand_trainers.config import read_config
from steadyhand_trainers.problems import checked_options
from steadyhand_trainers.settings import read_settings

STOCK = r"""
behaviors:
  Car:
    trainer_type: {}
    framework: pytorch
    hyperparameters: {{batch_size: 64, shared_critic: true, beta: 5e-3}}
    network_settings: {{vis_encode_type: resnet, goal_conditioning_type: hyper}}
    reward_signals:
      extrinsic: {{strength: 2.0}}
      gail: {{strength: 0.1, encoding_size: 96, use_actions: true, demo_path: Assets\Demos}}
      curiosity: {{strength: 0.02, gamma: 0.9}}
      rnd: {{strength: 0}}
    behavioral_cloning: {{demo_path: Assets\Demos, steps: 500}}
    max_steps: 0.5e7
    time_horizon: 128
    threaded: true
"""


def written(folder, text):
    (path := folder / "config.yaml").write_text(text)
    return path


def problems(folder, text):
    with pytest.raises(InputError) as error:
        checked_options(read_config(written(folder, text)), "config.yaml")
    return str(error.value)


@pytest.mark.parametrize("kind", ["split_ppo", "assist"])
def test_both_drivers_read_a_stock_config_alike(tmp_path, kind):
    path = written(tmp_path, STOCK.format(kind))
    ours, theirs = (
        read_settings("Car", options.behaviors["Car"])
        for options in (checked_options(read_config(path), "config.yaml"), parse_command_line([str(path)]))
    )
    curiosity, gail = ours.signals
    assert ours == theirs and (ours.max_steps, ours.strength, ours.beta) == (5_000_000, 2.0, 5e-3)
    assert (curiosity.gamma, gail.network.hidden_units, gail.use_actions) == (0.9, 96, True)
    assert ours.behavioral_cloning == CloningSettings(r"Assets\Demos", steps=500)


def test_both_drivers_list_every_problem_at_once(tmp_path, capsys):
    text = STOCK.format("copilot").replace("batch_size: 64", "batch_size: many, lerning_rate: 0.1")
    with pytest.raises(SystemExit):
        parse_command_line([str(written(tmp_path, text))])
    causes = "'many'", "Write learning_rate", "shared_critic", "beta", "behavioral_cloning", "time_horizon"
    for message in (problems(tmp_path, text), capsys.readouterr().err):
        assert [cause for cause in (*causes, "reward_signals") if cause not in message] == []


def test_a_config_for_stock_trainers_is_left_to_ml_agents(tmp_path):
    path = written(tmp_path, STOCK.format("ppo") + "    threaded: false\n")
    assert not parse_command_line([str(path)]).behaviors["Car"].threaded


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"trainer_type": "poca"}, "does not train teams. Train it with mlagents-learn and poca"),
        ({"self_play": {"window": 5}}, "against them without self_play"),
        ({"reward_signals": {"gail": {"strength": 0.1}}}, "no demo_path under behaviors.Car.reward_signals"),
        ({"behavioral_cloning": {"demo_path": None}}, "behavioral_cloning.demo_path is empty"),
        ({"reward_signals": {"extrinsic": {"strength": 0}}}, "no signal with a strength above 0"),
        ({"reward_signals": {"rnd": {"strength": -1}}}, "rnd.strength is -1"),
        ({"network_settings": {"normalize": "false"}}, "which would count as true"),
    ],
)
def test_what_cannot_be_done_is_named_with_what_to_do(tmp_path, settings, cause):
    config = {"behaviors": {"Car": {"trainer_type": "split_ppo"} | settings}}
    assert cause in problems(tmp_path, yaml.safe_dump(config))
