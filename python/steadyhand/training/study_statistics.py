"""Tests of one measure, taken from the same participants under several conditions."""

from itertools import combinations
from typing import TypedDict

import numpy as np
import pandas as pd
from scipy import stats

MOST_EXACT = 200  # participants
DECIMALS = 9  # so that equal rates tie

Figures = dict[str, float | None]  # None where a statistic is undefined


class Contrast(TypedDict):
    """`figures` are of the second condition less the first."""

    conditions: tuple[str, str]
    figures: Figures


class Comparison(TypedDict):
    means: dict[str, float]
    friedman: Figures
    pairs: list[Contrast]


def paired_statistics(first: np.ndarray, second: np.ndarray) -> Figures:
    """Of second − first: the mean, its 95% interval, Cohen's dz, and two-sided tests."""
    gains = (second - first).round(DECIMALS)
    found = {"difference": gains.mean()} | dict.fromkeys(("low", "high", "dz", "t", "p", "wilcoxon_p"))
    if np.ptp(gains):
        test = stats.ttest_1samp(gains, 0)
        found |= test.confidence_interval()._asdict()
        found |= {"dz": gains.mean() / gains.std(ddof=1), "t": test.statistic, "p": test.pvalue}
    if len(gains) > 1 and gains.any():
        found["wilcoxon_p"] = signed_rank_p(gains[gains != 0])
    return found


def signed_rank_p(gains: np.ndarray) -> float:
    """Wilcoxon's, exact also with ties, for which scipy takes seconds on a dozen people."""
    if len(gains) > MOST_EXACT:
        return stats.wilcoxon(gains).pvalue
    ranks = (2 * stats.rankdata(np.abs(gains))).astype(int)
    chances = np.eye(1, ranks.sum() + 1)[0]  # of each sum of the ranks that get a plus
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return min(1.0, 2 * chances[: min(ranks[gains > 0].sum(), ranks[gains < 0].sum()) + 1].sum())


def compare(table: pd.DataFrame) -> Comparison:
    """Friedman's test, and every pair with Holm's correction.  table: [participants, conditions]."""
    from statsmodels.stats.multitest import multipletests

    pairs = [
        Contrast(conditions=(a, b), figures=paired_statistics(table[a].to_numpy(), table[b].to_numpy()))
        for a, b in combinations(table.columns, 2)
    ]
    figures = [pair["figures"] for pair in pairs]
    for test in ("p", "wilcoxon_p"):
        # A pair that could not be tested still counts among those that were looked at.
        corrected = multipletests([1 if f[test] is None else f[test] for f in figures], method="holm")[1]
        for found, p in zip(figures, corrected, strict=True):
            found[f"holm_{test}"] = None if found[test] is None else p
    return Comparison(means=table.mean().to_dict(), friedman=_friedman(table.to_numpy()), pairs=pairs)


def _friedman(values: np.ndarray) -> Figures:
    """Kendall's W runs from 0 to 1, where all participants rank the conditions alike."""
    (participants, conditions), values = values.shape, values.round(DECIMALS)
    if not np.ptp(values, 1).any():
        return dict.fromkeys(("chi_square", "p", "kendall_w"))
    statistic, p = stats.friedmanchisquare(*values.T)
    return {"chi_square": statistic, "p": p, "kendall_w": statistic / (participants * (conditions - 1))}
