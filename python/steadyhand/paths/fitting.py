"""Fit the three models to the same moves, and score them on held-out individuals."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from steadyhand.errors import InputError
from steadyhand.nn.newton import Slope, descend, total, with_secants
from steadyhand.paths.heading import NONE, Choices, fit_heading_model
from steadyhand.paths.land import Picture
from steadyhand.paths.layout import Duration, lay_out
from steadyhand.paths.model import PathModel
from steadyhand.paths.moves import Leg, moves_of
from steadyhand.paths.tracks import Source, Tracks, read_tracks
from steadyhand.paths.untimed import BARRIER, Untimed
from steadyhand.progress import Progress

MODELS = ("untimed", "timed", "full")
FOLDS, MOST_FOLDS = 5, 100
PRECISION, SHARE_PRECISION = 0.1, 30.0  # of the priors: on a weight, and on a period's or group's share in it
BIAS_PRECISION = 10.0  # on such a share in the heading model
MANY_LEGS = 400
TOLERANCE = 2e-5  # nats a move
TRIAL_SHARE = 0.15

Split = tuple[list[Leg], list[Leg]]  # to learn from, and held out

log = logging.getLogger(__name__)


def fit(
    tracks: Source | Sequence[Source] | Tracks,
    *,
    map: str | os.PathLike[str] | None = None,
    map_extent: Sequence[float] | None = None,
    cell: float | None = None,
    step: Duration | None = None,
    models: Sequence[str] = MODELS,
    folds: int = FOLDS,
) -> PathModel:
    """`cell` is in kilometres, or in the unit of x and y. With `folds` 0, nothing is held out and scored."""
    wanted = {name.strip().lower() for name in ([models] if isinstance(models, str) else models)}
    if not wanted or wanted - set(MODELS):
        raise InputError(f"--models is {', '.join(wanted)!r}. Choose among {', '.join(MODELS)}.")
    if folds == 1 or not 0 <= folds <= MOST_FOLDS:
        raise InputError(f"--folds is {folds}. Use 2 to {MOST_FOLDS}, or 0 to score nothing.")
    if map_extent is not None and map is None:
        raise InputError("--map-extent says where a picture lies. Name one with --map.")
    model, legs = lay_out(read_tracks(tracks), Picture(Path(map), map_extent) if map else None, cell, step)
    splits, unit = _splits(legs, folds)
    moves = sum(len(leg) for leg in legs)
    log.info("Fitting %d moves in %d legs, on %d×%d cells.", moves, len(legs), *model.grid.shape)
    losses = {}
    for name in (name for name in MODELS if name in wanted):
        searches = (1 + len(splits)) * (2 if name == "full" else 1)  # full also fits the heading
        # The legs have the threads.
        with threadpool_limits(1, "blas"), Progress(f"Fitting the {name} model", searches) as progress:
            losses[name] = _fit_model(model, name, legs, splits, progress) / moves
        log.info("Fitted %s%s.", name, f": {losses[name]:.3f} nats a held-out move" * bool(splits))
    baselines = {"frequencies": 0, "chain": 1} if splits else {}
    model.facts = {
        "heldout_nll": losses if splits else {},
        "baseline_nll": {
            name: sum(_chain_loss(*split, order, model.allowed) for split in splits) / moves
            for name, order in baselines.items()
        },
        "folds": len(splits),
        "held_out_by": unit,
        "legs": len(legs),
        "moves": moves,
        "grid": list(model.grid.shape),
        "cell": model.grid.cell,
        "step": model.calendar.step / model.calendar.unit,
        "groups": list(model.calendar.groups),
    }
    return model


def _splits(legs: list[Leg], folds: int) -> tuple[list[Split], str | None]:
    """By individual, or by leg if there is only one."""
    owners, unit = np.unique([leg.individual for leg in legs], return_inverse=True)[1], "individual"
    if not owners.any():
        owners, unit = np.arange(len(legs)), "leg"
    if (folds := min(folds, owners.max() + 1)) < 2:
        return [], None
    pairs = list(zip(legs, owners % folds, strict=True))
    return [
        ([leg for leg, k in pairs if k != fold], [leg for leg, k in pairs if k == fold])
        for fold in range(folds)
    ], unit


def _descend(
    slope: Callable[..., Slope],
    start: np.ndarray,
    prior: np.ndarray,
    legs: list[Leg],
    progress: Progress,
    known: Slope | None = None,
) -> np.ndarray:
    """A search from a `known` slope is short, so it works out no further Hessian.

    Nobody knows how long a search takes, so each trial counts as a share of what is left of its unit.
    """
    moves, end = sum(len(leg) for leg in legs), int(progress.done) + 1

    def objective(weights: np.ndarray) -> Slope:
        found = slope(weights, legs, curved=not known)
        figure = f"{found.loss / moves:.3f} nats a move, lower is better" if np.isfinite(found.loss) else None
        progress.advance(TRIAL_SHARE * (end - progress.done), figure)
        return found

    search = with_secants(objective, start, known) if known else objective
    return descend(search, start, prior, TOLERANCE * moves, known)


def _fit_model(
    model: PathModel, name: str, legs: list[Leg], splits: list[Split], progress: Progress
) -> float:
    """Gives the model its weights, and returns the held-out loss.

    The loss is strictly convex, so a fold's weights do not depend on starting from those for all the legs.
    """
    solver = Untimed(model.features, model.allowed) if name == "untimed" else model.timed(name)
    shares = model.calendar.contexts().shape[1] - 1 if name == "full" else 0
    prior = np.repeat([PRECISION] + [SHARE_PRECISION] * shares, solver.width)
    start = solver.start() if isinstance(solver, Untimed) else np.zeros(len(prior))
    if len(legs) > MANY_LEGS:  # a few of them bring the search most of the way
        start = _descend(solver.slope, start, prior, legs[:: 2 * len(legs) // MANY_LEGS], progress)
    best = model.weights[name] = _descend(solver.slope, start, prior, legs, progress)
    progress.update(1)
    if isinstance(solver, Untimed):  # All the parts but one add up to a fold, so they share its barrier.
        parts = [solver.slope(best, held, BARRIER / (len(splits) - 1)) for _, held in splits]
    else:
        parts = [solver.slope(best, held) for _, held in splits]
    folded = []
    for k, (rest, _) in enumerate(splits):
        known = total(parts[:k] + parts[k + 1 :])
        folded.append(_descend(solver.slope, best, prior, rest, progress, known))
        progress.update(1 + len(folded))
    if isinstance(solver, Untimed) or name == "timed":
        return sum(solver.loss(weights, held) for weights, (_, held) in zip(folded, splits, strict=True))

    def choices(weights: np.ndarray, some: list[Leg]) -> Choices:
        return Choices(some, solver.policies(weights, some))

    learn = partial(
        fit_heading_model,
        contexts=solver.contexts,
        precisions=np.array([PRECISION] + [BIAS_PRECISION] * shares),
    )
    model.heading_model = learn(choices(best, legs))
    loss = 0.0
    for weights, (rest, held) in zip(folded, splits, strict=True):
        progress.advance()
        loss += choices(weights, held).loss(learn(choices(weights, rest)))[0]
    return loss


def _chain_loss(rest: list[Leg], held: list[Leg], order: int, allowed: np.ndarray) -> float:
    """Of move frequencies (order 0), or a first-order chain. Each count begins at ½."""

    def counts(legs: list[Leg]) -> np.ndarray:
        table = np.zeros((NONE + 1, 9))
        for moves in (moves_of(leg.cells) for leg in legs):
            np.add.at(table, (order * np.append(NONE, moves[:-1]), moves), 1)
        return table[:, allowed]

    seen = counts(rest) + 0.5
    return float(-(counts(held) * np.log(seen / seen.sum(1, keepdims=True))).sum())
