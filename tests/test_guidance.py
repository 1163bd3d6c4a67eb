"""Behavioral cloning, GAIL, curiosity and RND, on a task whose reward random play never finds."""

import numpy as np
import pytest
import torch

from steadyhand.assist.task import TaskLearner
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.steps import Steps
from steadyhand.core.stream import Transitions, play_out
from steadyhand.nn.gail import Gail
from steadyhand.nn.optimizer import Adam
from steadyhand.nn.reward_signal import Moves
from steadyhand.nn.settings import CloningSettings, NetworkSettings, SignalSettings
from steadyhand.people.learned import LearnedPlayer, PlayerPolicy
from steadyhand.split.learner import SplitPPO
from steadyhand.split.settings import Settings

DIGITS, OPTIONS, LONGEST = 10, 4, 20
CODE = torch.tensor([2, 0, 3, 3, 1, 0, 2, 1, 3, 0])
COLUMNS, SMALL = list(range(DIGITS)), NetworkSettings(32, 1)
CLONING = CloningSettings("recorded")


class Lock:
    """A wrong digit starts the code again, and only the whole code is rewarded. It shows the next place."""

    spec = Spec("Lock", (Sensor("Place", (DIGITS,)),), branches=(OPTIONS,))
    agents = np.arange(64)

    def reset(self, seed):
        self.place, self.ticks, self.opened = np.zeros_like(self.agents), 0, 0
        self.places = np.zeros(0)  # the agents' mean, at each step
        return self._reports(np.zeros(len(self.agents)))

    def step(self, actions):
        self.place = (self.place + 1) * (actions[:, 0] == CODE.numpy()[self.place])
        opened = self.place == DIGITS
        self.place[opened], self.ticks, self.opened = 0, self.ticks + 1, self.opened + opened.sum()
        self.places = np.append(self.places, self.place.mean())
        if self.ticks % LONGEST:
            return self._reports(opened)
        ends, self.place = self._reports(opened, truncated=True), 0 * self.place
        return Steps.joined([ends, self._reports(0 * opened)])

    def _reports(self, rewards, truncated=False):
        seen, no = np.eye(DIGITS, dtype=np.float32)[self.place], np.zeros(len(self.agents), bool)
        masks = np.ones((len(no), OPTIONS), bool)
        return Steps(self.agents, seen, rewards.astype(np.float32), no, no | truncated, masks)


def recorded(code=CODE):
    places = torch.arange(40 * DIGITS) % DIGITS
    x, masks = torch.eye(DIGITS)[places], torch.ones(len(places), OPTIONS)
    return {"recorded": Demonstrations(x, code[places, None].float(), masks, places, torch.zeros(0))}


def signal(name, **given):
    return {"signals": (SignalSettings(name, 0.1, 0.9, 1e-2, SMALL, **given),)}


def settings(max_steps, network=SMALL, **given):
    return Settings(network, max_steps, 256, 512, learning_rate=1e-2, beta=0.02, annealed=(), **given)


def trained(max_steps, code=CODE, **given):
    chosen, lock = settings(max_steps, **given), Lock()
    learner = SplitPPO(chosen, lock.spec, COLUMNS, None, 0, recorded(code) if chosen.imitated else None)
    play_out(lock, learner, 0, learner.learn)
    return learner, lock


def knows_the_code(policy):
    memory, digits = torch.zeros(1, policy.memory_size), []
    for seen in torch.eye(DIGITS).split(1):
        digit, memory = policy(seen, torch.ones(1, OPTIONS), memory)
        digits.append(digit.item())
    return digits == CODE.tolist()


def test_the_scenes_reward_alone_is_never_found():
    learner, lock = trained(16_000)
    assert not lock.opened and not knows_the_code(learner.policy())


@pytest.mark.parametrize("network", [SMALL, NetworkSettings(32, 1, 16, 5)], ids=["plain", "lstm"])
def test_cloning_teaches_the_recorded_code_and_no_other(network):
    given = {"network": network, "behavioral_cloning": CLONING}
    assert knows_the_code(trained(1024, **given)[0].policy())
    assert not trained(1024, CODE.flip(0), **given)[1].opened


def test_gail_leads_along_the_code_without_the_scenes_reward():
    _, lock = trained(12_000, strength=0.0, **signal("gail", demo_path="recorded", use_actions=True))
    assert lock.places[-LONGEST:].mean() > 1.5  # random digits give ⅓


@pytest.mark.parametrize("given", [{}, {"use_actions": True}, {"use_vail": True}], ids=str)
def test_gail_rewards_what_was_recorded_and_sees_actions_only_if_told_to(given):
    def steps(places, digits):
        return torch.eye(DIGITS)[places], torch.eye(OPTIONS)[digits]

    def theirs(count):
        return steps(places := torch.randint(DIGITS, (count,)), CODE[places])

    def rewards(x, actions):
        return gail.reward(Moves(x, actions, x))

    torch.manual_seed(0)
    gail = Gail(
        DIGITS, (), theirs, torch.ones(OPTIONS, dtype=torch.bool), signal("gail", **given)["signals"][0]
    )
    optimizer, ours = Adam(gail.parameters()), steps(torch.arange(64) % 2, torch.randint(OPTIONS, (64,)))
    for _ in range(250):
        optimizer.step(gail.loss(Moves(*ours, ours[0]))[0], 1e-2)
    right, wrong = (rewards(*steps(torch.arange(DIGITS), digits)) for digits in (CODE, (CODE + 1) % OPTIONS))
    assert right[2:].mean() > 1.5 * rewards(*ours).mean()
    assert torch.equal(right, wrong) != ("use_actions" in given)


@pytest.mark.parametrize("name", ["curiosity", "rnd"])
def test_novelty_finds_the_reward(name):
    assert trained(16_000, **signal(name))[1].opened > 0


def test_cloning_ends_after_its_steps():
    cloning = trained(1, behavioral_cloning=CloningSettings("recorded", steps=1000))[0].guidance.cloning
    assert "Losses/Pretraining Loss" in cloning.update(999) and not cloning.update(1000)


def test_a_checkpoint_keeps_its_signals_and_gives_a_run_without_them_its_actor():
    given = signal("rnd") | {"behavioral_cloning": CLONING}
    state = trained(1024, **given)[0].state()
    same = SplitPPO(settings(2048, **given), Lock.spec, COLUMNS, None, 1, recorded())
    same.load(state, whole=True)
    torch.testing.assert_close(same.state()["guidance"]["signals"][0], state["guidance"]["signals"][0])
    assert not same.guidance.cold
    plain = SplitPPO(settings(2048), Lock.spec, COLUMNS, None, 1)
    plain.load(state, whole=False)
    assert knows_the_code(plain.policy())


@pytest.mark.parametrize("guided", [True, False])
def test_assists_players_learn_a_sparse_task_only_with_guidance(guided):
    torch.manual_seed(0)
    given = signal("gail", demo_path="recorded") | {"behavioral_cloning": CLONING} if guided else {}
    chosen, lock = settings(6000, **given), Lock()
    players = PlayerPolicy(lock.spec, COLUMNS, [], chosen)
    learner = TaskLearner(players, chosen, recorded() if guided else None)
    play_out(lock, learner, 0, learner.learn)
    digits = LearnedPlayer(players).decide(torch.eye(DIGITS), torch.ones(DIGITS, OPTIONS), None)
    assert (digits[:, 0].tolist() == CODE.tolist()) == guided == (lock.opened > 0)
    stay, leave = torch.zeros(1, dtype=torch.bool), torch.ones(1, dtype=torch.bool)
    x, no_reward = torch.eye(DIGITS)[:1], torch.zeros(1)
    step, ending = (
        learner.with_imitation(Transitions(None, x, digits[:1], no_reward, x, ended, stay)).rewards.item()
        for ended in (stay, leave)
    )
    assert (step > 0) == guided and ending == 0  # what an assistant earns for them
