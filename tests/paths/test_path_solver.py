import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from steadyhand.nn.newton import Slope, descend, with_secants
from steadyhand.paths import solver
from steadyhand.paths.features import feature_maps
from steadyhand.paths.heading import Choices, HeadingModel, fit_heading_model, table_shapes
from steadyhand.paths.moves import MOVES, Leg, chased, moves_of
from steadyhand.paths.solver import Field, Journey
from steadyhand.paths.timed import Timed
from steadyhand.paths.untimed import Untimed

ALL, NO_STAY, ONE = np.ones(9, bool), np.arange(9) != 4, np.ones((1, 1))
START, GOAL, PHASES = np.array([0, 1]), np.array([2, 3]), np.array([0, 1, 1, 0, 1])


def every_route(shape, allowed):
    routes = START + MOVES[list(itertools.product(np.flatnonzero(allowed), repeat=len(PHASES)))].cumsum(1)
    routes = routes[((routes >= 0) & (routes < shape)).all((1, 2)) & (routes[:, -1] == GOAL).all(1)]
    return np.concatenate([np.broadcast_to(START, (len(routes), 1, 2)), routes], 1)


@pytest.mark.parametrize(("allowed", "block_cells"), [(ALL, 1 << 20), (NO_STAY, 1)])
def test_likelihood_and_gradient_match_enumeration(allowed, block_cells, monkeypatch):
    monkeypatch.setattr(solver, "BLOCK_CELLS", block_cells)
    rng = np.random.default_rng(0)
    features, contexts, weights = (
        rng.normal(size=(3, 4, 2)),
        np.array([[1, 0.0], [1, 1]]),
        rng.normal(size=22),
    )
    routes = every_route((3, 4), allowed)
    steps = np.concatenate([features[routes[:, 1:, 0], routes[:, 1:, 1]], np.eye(9)[moves_of(routes)]], 2)
    counts = np.einsum("tc,ntk->nck", contexts[PHASES], steps).reshape(len(routes), -1)
    logs = counts @ weights - logsumexp(counts @ weights)
    timed, leg = Timed(features, allowed, contexts, True), Leg(routes[7], PHASES)
    slope = timed.slope(weights, [leg])
    assert slope.loss == pytest.approx(-logs[7], abs=1e-10)
    assert timed.loss(weights, [leg]) == pytest.approx(-logs[7], abs=1e-5)
    np.testing.assert_allclose(slope.gradient, np.exp(logs) @ counts - counts[7], atol=1e-10)


def test_with_heading_the_routes_chances_sum_to_one_and_are_those_sampled():
    rng = np.random.default_rng(1)
    timed, weights = Timed(rng.normal(size=(3, 4, 2)), NO_STAY, np.eye(2), True), rng.normal(size=22) / 2
    heading_model = HeadingModel(*(rng.normal(1, 0.5, shape) for shape in table_shapes(2)))
    legs = [Leg(route, PHASES) for route in every_route((3, 4), NO_STAY)]
    each = [Choices([leg], [policy]) for leg, policy in zip(legs, timed.policies(weights, legs), strict=True)]
    chances = np.exp([-choices.loss(heading_model)[0] for choices in each])
    assert chances.sum() == pytest.approx(1)
    drawn = Journey(timed.field(weights), START, GOAL, PHASES).travel(20000, rng, None, heading_model)
    shares = [(drawn == leg.cells).all((1, 2)).mean() for leg in legs]
    np.testing.assert_allclose(shares, chances, atol=0.01)

    loss, slope = each[5].loss(heading_model)
    nudge = HeadingModel(*(1e-6 * rng.normal(size=table.shape) for table in heading_model))
    change = each[5].loss(HeadingModel(*map(np.add, heading_model, nudge)))[0] - loss
    assert change == pytest.approx(sum((a * b).sum() for a, b in zip(slope, nudge, strict=True)), rel=1e-3)


def test_untimed_is_timed_summed_over_all_durations():
    features = np.dstack([np.random.default_rng(2).uniform(-1, 0, (3, 4, 2)), -np.ones((3, 4))])
    weights, leg = np.array([0.5, -0.3, 2.6]), Leg(every_route((3, 4), ALL)[3], 0 * PHASES)
    timed, untimed = Timed(features, ALL, ONE, False), Untimed(features, ALL)
    log_z = logsumexp(
        [Journey(timed.field(weights), START, GOAL, np.zeros(t, int)).log_z for t in range(2, 60)]
    )
    slope = untimed.slope(weights, [leg], barrier=0)
    assert slope.loss == pytest.approx(log_z - features[tuple(leg.cells[1:].T)].sum(0) @ weights)
    for k, nudge in enumerate(1e-6 * np.eye(3)):
        other = untimed.slope(weights + nudge, [leg], barrier=0)
        assert (other.loss - slope.loss) / 1e-6 == pytest.approx(slope.gradient[k], abs=1e-4)
        np.testing.assert_allclose((other.gradient - slope.gradient) / 1e-6, slope.hessian[k], atol=1e-3)
    assert untimed.loss(0 * weights, [leg]) == np.inf


def sampled(timed, weights, rng, n=150):
    field, phases = timed.field(weights), np.zeros(30, int)
    return [
        Leg(Journey(field, *rng.integers(0, 14, (2, 2)), phases).travel(1, rng)[0], phases) for _ in range(n)
    ]


def test_known_weights_are_recovered_from_their_own_tracks_only():
    rng, truth = np.random.default_rng(3), np.array([1.5, -1.0, 0.0])
    timed = Timed(rng.uniform(-1, 0, (14, 14, 3)), ALL, ONE, False)

    def fitted(legs):
        return descend(lambda w: timed.slope(w, legs), np.zeros(3), np.full(3, 0.1), 0.01)

    np.testing.assert_allclose(fitted(sampled(timed, truth, rng)), truth, atol=0.12)
    np.testing.assert_allclose(fitted(sampled(timed, 0 * truth, rng)), 0, atol=0.12)


def test_heading_is_learned_where_there_is_one():
    rng, timed = np.random.default_rng(4), Timed(np.zeros((14, 14, 1)), ALL, ONE, False)
    straight = HeadingModel(*map(np.zeros, table_shapes(1)))
    straight.trust[:], straight.pair[:, :9] = 1, 2 * np.eye(9)

    def gain(legs):
        rest, held = (Choices(part, timed.policies(np.zeros(1), part)) for part in (legs[::2], legs[1::2]))
        learned = held.loss(fit_heading_model(rest, ONE, np.ones(1)))[0]
        return (timed.loss(np.zeros(1), legs[1::2]) - learned) / len(held.steps)

    journey = Journey(timed.field(np.zeros(1)), START, GOAL + 6, np.zeros(30, int))
    assert gain([Leg(route, np.zeros(30, int)) for route in journey.travel(100, rng, None, straight)]) > 0.15
    assert gain([Leg(route, np.zeros(30, int)) for route in journey.travel(100, rng)]) < 0.01


@pytest.mark.parametrize(("steps", "depth"), [(1499, 1), (1500, 40), (2200, 1), (6000, 300)])
def test_long_and_barely_possible_journeys_arrive_without_nan(steps, depth):
    rewards = np.zeros((1, 3, 1500))
    rewards[..., 300:400] = -depth
    field = Field(rewards, np.where(np.arange(9) == 4, 0.0, -5)[None])
    journey, tally = (
        Journey(field, np.array([0, 0]), np.array([2, 1499]), np.zeros(steps, int)),
        (0 * field.rewards, np.zeros((1, 9))),
    )
    routes = journey.travel(5, np.random.default_rng(0), tally)
    assert np.isfinite(journey.log_z) and np.isfinite(tally[0]).all()
    assert (routes[:, -1] == (2, 1499)).all() and np.abs(np.diff(routes, axis=1)).max() == 1
    if depth == 1:
        assert tally[0].sum() == pytest.approx(steps)


def test_a_fast_track_falls_behind_and_catches_up():
    assert chased(np.array([[0, 0], [3, 0], [3, 1], [3, 1], [3, 5]])).tolist() == [
        [0, 0],
        [1, 0],
        [2, 1],
        [3, 1],
        [3, 2],
    ]


def test_the_twelve_feature_maps():
    maps = feature_maps(np.arange(10)[None].repeat(3, 0) < 4)
    assert maps.shape == (3, 10, 12) and (maps.min(), maps.max()) == (-1, 0)
    assert maps[1, 9, 5] == pytest.approx(np.exp(-6 / 3) - 1)
    assert np.isfinite(feature_maps(np.zeros((3, 3), bool))).all()


def test_secants_repair_a_hessian_that_is_far_out():
    curvature, start = np.array([[30.0, 5], [5, 1]]), np.array([2.0, -1])

    def bowl(x):
        return Slope(x @ curvature @ x / 2, curvature @ x, np.eye(2))

    def search(objective):
        return np.abs(descend(objective, start, np.zeros(2), 1e-12, most_evaluations=15)).max()

    assert search(with_secants(bowl, start, bowl(start))) < 1e-3 < search(bowl)
