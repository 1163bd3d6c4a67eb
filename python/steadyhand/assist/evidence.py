"""What a report shows of an assistant beside the five checks. None of it decides anything."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import hypot, isfinite
from statistics import fmean, stdev
from typing import Any

import numpy as np

from steadyhand.assist.criteria import Pair
from steadyhand.assist.rounds import Sample
from steadyhand.core.action_names import Control
from steadyhand.core.spec import CHANGED

COMMONEST = 3  # changes of a branch that are named
STRIP, BURST = 60, 12  # decisions that are shown, and that the densest run of changes is looked for in
MOST_STRAYS = 0.1  # of a stat's values, which may come at other times than the end of an episode


def gain(pair: Pair) -> dict[str, float]:
    """In an episode's total reward, with its standard error, and the share of inputs changed to get it."""
    alone, assisted = (sample.score for sample in pair)
    return {
        "gain": assisted.mean - alone.mean,
        "gain_error": hypot(assisted.error, alone.error),
        "inputs_changed": assisted.override,
    }


def slider(alone: Sample, assisted: Mapping[float, Sample]) -> list[dict[str, float]]:
    """`assisted` is by the slider's position."""
    return [
        {"assistance": position, "episodes": len(sample.returns), **gain(Pair(alone, sample))}
        for position, sample in sorted(assisted.items())
    ]


def touched(controls: Sequence[Control], struggling: Sample, best: Sample) -> list[dict[str, Any]]:
    """For each action, how often it was changed for either player, and how for the struggling one."""
    moves, skilled = (sample.moves[sample.played] for sample in (struggling, best))
    rows = []
    for axis, control in enumerate(controls):
        changed = moves[_changed(moves)[:, axis], :, axis]
        row: dict[str, Any] = {
            "name": control.name,
            "changed": len(changed) / len(moves),
            "changed_for_best": float(_changed(skilled)[:, axis].mean()),
        }
        if control.options:
            counts = Counter(map(tuple, changed.tolist())).most_common(COMMONEST)
            row["changes"] = [
                {"input": control.at(pressed), "executed": control.at(executed), "share": n / len(changed)}
                for (pressed, executed), n in counts
            ]
        elif len(changed):
            sizes = np.abs(changed[:, 1] - changed[:, 0])
            row |= {"mean_change": float(sizes.mean()), "largest_change": float(sizes.max())}
        rows.append(row)
    return rows


def rescue(controls: Sequence[Control], assisted: Sample) -> dict[str, Any]:
    """The decisions round the densest run of changes, in the middling one of the episodes that have any."""
    changed = _changed(assisted.moves).any(-1) & assisted.played
    helped = [episode for episode in assisted.returns.argsort() if changed[episode].any()]
    if not helped:
        return {}
    episode = helped[len(helped) // 2]
    length = int(assisted.lengths[episode])
    middle = int(np.convolve(changed[episode], np.bartlett(BURST + 1))[BURST // 2 :].argmax())
    start = max(0, min(middle - STRIP // 2, length - STRIP))
    shown = episode, slice(start, min(start + STRIP, length))
    moves = assisted.moves[shown].astype(float).round(3).T.tolist()
    return {
        "first_decision": start,
        "rewards": assisted.rewards[shown].astype(float).round(4).tolist(),
        "actions": [
            {"name": name, "options": list(options), "input": pressed, "executed": executed}
            for (name, options), (pressed, executed) in zip(controls, moves, strict=True)
        ],
    }


def _changed(moves: np.ndarray) -> np.ndarray:
    """[..., 2, A] -> bool [..., A]."""
    return np.abs(moves[..., 1, :] - moves[..., 0, :]) > CHANGED


class GameStats:
    """The game's own numbers, by who played the episode.

    Unity does not say which agent a stat is from. So values count only if they come as episodes end, one for
    each episode and in the same order. A stat that often comes at other times is named as a stray.
    """

    def __init__(self) -> None:
        self.values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self.sent, self.strays = Counter[str](), Counter[str]()

    def add(self, players: Sequence[str | None], stats: Mapping[str, Sequence[float]]) -> None:
        """`players` has `alone`, `assisted` or None for each episode that has just ended."""
        for name, values in stats.items():
            self.sent[name] += len(values)
            if len(values) != len(players):
                self.strays[name] += len(values)
                continue
            for player, value in zip(players, values, strict=True):
                if player and isfinite(value):
                    self.values[name][player].append(value)

    def forget_episodes(self) -> None:
        self.values.clear()

    def stray_names(self) -> list[str]:
        return sorted(name for name, count in self.strays.items() if count > MOST_STRAYS * self.sent[name])

    def means(self) -> dict[str, dict[str, float]]:
        """Each stat's mean `alone` and `assisted`, and the standard error of their difference."""
        means, strays = {}, self.stray_names()
        for name, values in self.values.items():
            alone, assisted = both = values["alone"], values["assisted"]
            if name not in strays and min(map(len, both)) > 1:
                error = hypot(*(stdev(some) / len(some) ** 0.5 for some in both))
                means[name] = {"alone": fmean(alone), "assisted": fmean(assisted), "error": error}
        return means
