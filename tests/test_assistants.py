"""What every exported assistant promises, whatever it was trained on."""

import numpy as np
import onnx
import pytest
import torch

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.online_transfer import OnlineTransfer, PlayerModel
from steadyhand.assist.tolerance import nearest_good, tolerance
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import Candidate
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.bridge.contract import Model
from steadyhand.bridge.export import ExportError, export
from steadyhand.copilot.policy import CopilotPolicy
from steadyhand.core.controls import possible_swaps
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Sensor, Spec
from steadyhand.errors import InputError
from steadyhand.nn.settings import NetworkSettings
from steadyhand.planning.dynamics import KnownDynamics
from steadyhand.planning.soft_value import SoftValue
from steadyhand.scenes import find_scene

LANDER = find_scene("lander")
SENSORS = (Sensor("Buffer", (2, 2)), Sensor("VectorSensor_size3", (3,)))
SCENES = {
    "lander": (LANDER.spec, ()),
    "mixed": (Spec("Mixed", SENSORS, 2, (3, 2)).with_pilot(), (1,)),
    "continuous": (Spec("Sticks", SENSORS, 3).with_pilot(), ()),
}


def observations(spec, n=200, assistance=0.5, first=0.0):
    rng = np.random.default_rng(0)
    seen = rng.uniform(-1, 1, (n, spec.observation_size)).astype(np.float32)
    for column, size in zip(spec.pilot_columns()[spec.continuous :], spec.branches, strict=False):
        seen[:, column] = rng.integers(size, size=n)
    seen[:, -2:] = assistance, first
    return seen


@pytest.fixture(
    scope="module",
    params=[(s, t) for s in SCENES for t in ("none", "controls", "next_state", "goal", "online", "copilot")],
    ids=str,
)
def exported(request):
    torch.manual_seed(0)
    (spec, goal_indices), transfer = SCENES[request.param[0]], request.param[1]
    state, goal = spec.state_columns(goal_indices), spec.goal_columns(goal_indices)
    dynamics = KnownDynamics(LANDER)
    if spec != LANDER.spec:
        dynamics = LearnedDynamics(DiscretizedActions(spec.continuous, spec.branches), len(state), len(goal))
        dynamics.goals = torch.randn(3 if goal else 1, len(goal))
    theta = Belief.real(len(dynamics.physics)).theta + 0.3 * torch.randn(len(dynamics.physics) + 2)
    belief = Belief(theta, delay=2, swaps=tuple(possible_swaps(spec.continuous, spec.branches)[:2]))
    candidate = Candidate(transfer, 0.3, 0 if transfer == "none" else 2)
    assistant = candidate.build(state + spec.pilot_columns(), SoftValue(dynamics), belief)
    if transfer == "online":
        online = OnlineTransfer(SoftValue(dynamics), PlayerModel(dynamics), 0.3)
        assistant = Assistant(assistant.columns, dynamics.options, online)
    if transfer == "copilot":
        policy = CopilotPolicy(len(state), len(goal), dynamics.options, NetworkSettings())
        policy.infer_by("lstm")
        policy.prior[0], policy.alphas[0] = 1, 0.3
        policy.stakes.fill_(0.01)
        assistant = Assistant(assistant.columns, dynamics.options, policy)
    model = Model(export(assistant, spec, observations(spec).reshape(10, 20, -1)), "it")

    def run(seen, masks=None, memory=0.0):
        masks = np.ones((len(seen), sum(spec.branches))) if masks is None else masks
        return model(seen, masks, np.full((len(seen), model.memory_size), memory, np.float32))

    return spec, goal, transfer, run


def test_goal_never_matters(exported):
    spec, goal, _, run = exported
    for value in (0.8, -1e9, np.nan):
        changed = observations(spec)
        changed[:, goal] = value
        np.testing.assert_array_equal(np.hstack(run(changed)), np.hstack(run(observations(spec))))


def test_no_assistance_is_the_input_exactly(exported):
    spec, _, transfer, run = exported
    pressed = observations(spec)[:, spec.pilot_columns()[:-2]]
    for off in (0.0, -1.0):
        np.testing.assert_array_equal(run(observations(spec, assistance=off), memory=0.3)[0], pressed)
    assert (run(observations(spec))[0] == pressed).all() == (transfer == "none")


def test_leftover_memory_never_matters(exported):
    spec, _, _, run = exported
    seen = observations(spec, first=1.0)
    for leftover in (0.7, -1e9, np.nan):
        np.testing.assert_array_equal(np.hstack(run(seen, memory=leftover)), np.hstack(run(seen)))


def test_masked_actions_are_never_chosen(exported):
    spec, _, transfer, run = exported
    if not spec.branches or transfer == "none":
        pytest.skip("nothing is chosen")
    seen = observations(spec)
    for blocked in range(spec.branches[0]):
        masks = np.ones((len(seen), sum(spec.branches)))
        masks[:, blocked] = 0
        assert blocked in run(seen)[0][:, spec.continuous]
        assert blocked not in run(seen, masks)[0][:, spec.continuous]


@pytest.mark.parametrize("wild", [1e30, np.inf, np.nan])
def test_the_slider_and_the_mask_hold_on_wild_observations(exported, wild):
    spec, _, _, run = exported
    seen, inputs = observations(spec), spec.pilot_columns()[:-2]
    seen[:, spec.state_columns()] *= wild
    masks = np.ones((len(seen), sum(spec.branches)))
    masks[:, :1] = 0
    keys, pressed = run(seen, masks)[0][:, spec.continuous :], seen[:, inputs[spec.continuous :]]
    assert not ((keys == 0) & (pressed != 0))[:, :1].any()
    seen[:, -2] = 0
    np.testing.assert_array_equal(run(seen, masks, memory=wild)[0], seen[:, inputs])


def test_nothing_is_overridden_where_little_is_at_stake():
    q, distance = torch.tensor([[[-10.0, 0]], [[-0.1, 0]]]), torch.tensor([[[0.0, 1]]] * 2)
    rule = q, distance, torch.ones_like(q, dtype=torch.bool), torch.full((2, 1), 0.3)
    assert nearest_good(*rule, stakes=5.0)[:, 0].tolist() == [1, 0]
    assert nearest_good(*rule)[:, 0].tolist() == [1, 1]


def test_tolerance_rule():
    assert tolerance(torch.tensor([0, 0.25, 0.5, 1]), 0.2).tolist() == pytest.approx([1, 0.6, 0.2, 0])
    q, distance = torch.tensor([[[-10.0, -4, 0]]] * 3), torch.tensor([[[0.0, 1, 2]]] * 3)
    choice = nearest_good(
        q, distance, torch.ones_like(q, dtype=torch.bool), torch.tensor([[1.0], [0.5], [0.3]])
    )
    assert choice[:, 0].tolist() == [0, 1, 2]


class Echo(Policy):
    columns, memory_size = [7, 8], 0

    def forward(self, seen, mask, memory):
        return seen, memory


def test_export_notices_a_graph_that_differs_from_torch():
    class TwoFaced(Echo):
        def forward(self, seen, mask, memory):
            return seen * (0 if torch.jit.is_tracing() else 1), memory

    with pytest.raises(ExportError, match="agrees"):
        export(TwoFaced(), LANDER.spec, observations(LANDER.spec)[None])


def without_output(name):
    return lambda model: model.graph.output.remove(next(o for o in model.graph.output if o.name == name))


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (without_output("version_number"), "version_number is missing"),
        (without_output("discrete_actions"), "discrete_actions is missing"),
        (lambda model: setattr(model.graph.input[0], "name", "pad"), "does not know the input pad"),
        (lambda model: model.graph.input.pop(), "need the input action_masks"),
        (lambda model: setattr(model.opset_import[0], "version", 26), "opset 26"),
        (
            lambda model: model.graph.node.append(onnx.helper.make_node("EyeLike", ["obs_0"], ["i"])),
            "operator EyeLike",
        ),
    ],
)
def test_checker_names_what_unity_would_refuse(spoil, problem):
    proto = onnx.load_model_from_string(export(Echo(), LANDER.spec, observations(LANDER.spec)[None]))
    spoil(proto)
    assert problem in " ".join(Model(proto.SerializeToString(), "it").problems)


@pytest.mark.parametrize("opset", [18, 25])
def test_checker_accepts_the_newer_opsets_that_unity_imports(opset):
    proto = onnx.load_model_from_string(export(Echo(), LANDER.spec, observations(LANDER.spec)[None]))
    proto.opset_import[0].version, proto.ir_version = opset, 13
    proto.graph.node.append(onnx.helper.make_node("Constant", [], ["half"], value_floats=[0.5]))
    proto.graph.node.append(onnx.helper.make_node("Mish", ["half"], ["bent"]))
    assert Model(proto.SerializeToString(), "it").problems == []


def test_torn_model_is_refused():
    with pytest.raises(InputError, match="not a whole ONNX model"):
        Model(export(Echo(), LANDER.spec, observations(LANDER.spec)[None])[:-40], "it")
