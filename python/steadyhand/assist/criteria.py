"""The five checks, as functions of episodes played alone and assisted."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from steadyhand.assist.objective import Objective
from steadyhand.assist.rounds import Sample

CONFIDENCE = 0.95  # one-sided
HELP_CONFIDENCE = 0.975  # the whole of a two-sided 95% interval must show help
LEAST_GAIN, MOST_LOSS = 0.01, 0.03  # of the task's stakes
MOST_UNFINISHED = 0.05  # of episodes, more than alone
MOST_HOVERING = 0.5  # of episodes
# Shares of the way from an input alone to the best play: an autopilot wins more than the first, and clearly
# more than the second, which luck explains. A held input may rightly choose one of two goals.
IDLE_WINS, HELD_WINS = (1 / 2, 1 / 3), (2 / 3, 1 / 2)
LEAST_ROOM = 0.25  # of the best play's winnings; an input that comes closer alone cannot show an autopilot
MOST_JITTER = 1.5
ERRATIC = 0.25  # of the stakes, as the standard deviation of a player's returns
WORTH_FINDING = 0.1  # of the stakes: a gain that the confirmation should not miss
ERRORS_APART = 2.8  # standard errors that a true gain must span to be found four times in five

Result = dict[str, Any]  # `passed`, a `finding` in words, and figures


class Pair(NamedTuple):
    alone: Sample
    assisted: Sample


def least_lead(ahead: np.ndarray, behind: np.ndarray, confidence: float = CONFIDENCE) -> float:
    """The lower confidence bound on mean(ahead) − mean(behind), by Welch's t."""
    counts = np.array([len(ahead), len(behind)])
    variances = np.array([ahead.var(ddof=1), behind.var(ddof=1)]) / counts
    lead = ahead.mean() - behind.mean()
    if not variances.any():
        return float(lead)
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return float(lead - stdtrit(freedom, confidence) * variances.sum() ** 0.5)


def clearly_worse(after: np.ndarray, before: np.ndarray, margin: float) -> bool:
    """Whether the mean fell by more than the margin, and by more than chance explains."""
    return bool(before.mean() - after.mean() > margin and least_lead(before, after) > 0)


def _returns(who: str, pair: Pair) -> Result:
    alone, assisted = (sample.score.mean for sample in pair)
    return {
        "finding": f"{who} averaged a total reward of {assisted:.4g} with it, and {alone:.4g} alone",
        "alone": alone,
        "assisted": assisted,
        "episodes": len(pair.assisted.returns),
        "inputs_changed": pair.assisted.score.override,
    }


def helps(objective: Objective, struggling: Pair) -> Result:
    alone, assisted = (sample.returns for sample in struggling)
    least = least_lead(assisted, alone, HELP_CONFIDENCE)
    worthwhile = assisted.mean() - alone.mean() > LEAST_GAIN * objective.stakes
    passed = bool(least > 0 and worthwhile and struggling.assisted.score.override > 0)
    result = {"passed": passed, **_returns("simulated struggling players", struggling), "least_gain": least}
    result["finding"] += "" if passed else ", which is no clear gain"
    return result


def episodes_to_confirm(objective: Objective, struggling: Pair) -> int:
    """How many of each arm would show the gain that these episodes suggest, less one standard error."""
    alone, assisted = (sample.returns for sample in struggling)
    variance = alone.var(ddof=1) + assisted.var(ddof=1)
    gain = assisted.mean() - alone.mean() - (variance / len(alone)) ** 0.5
    return int(variance * (ERRORS_APART / max(gain, WORTH_FINDING * objective.stakes, 1e-9)) ** 2)


def no_harm(objective: Objective, best: Pair, imposed: bool = False) -> Result:
    """`imposed` says that the assistant overrules people by what a weak player has learned."""
    margin = MOST_LOSS * objective.stakes
    passed = not clearly_worse(best.assisted.returns, best.alone.returns, margin)
    result = {"passed": passed and not imposed, **_returns("the best player known", best), "margin": margin}
    if passed and imposed:
        result["finding"] = "it acts on what a weak player has learned, so it would hold a better one back"
    return result


def finishes(objective: Objective, struggling: Pair, best: Pair) -> Result:
    pairs = {"struggling": struggling, "best": best}
    done = {who: [objective.finished(sample) for sample in pair] for who, pair in pairs.items()}
    shares = {who: {"alone": float(a.mean()), "assisted": float(b.mean())} for who, (a, b) in done.items()}
    finding = (
        "struggling players {verb} {struggling[assisted]:.0%} of episodes with it and "
        "{struggling[alone]:.0%} alone, and the best player in {best[assisted]:.0%} and {best[alone]:.0%}"
    ).format(verb="reached the end in" if objective.has_ending else "kept going through", **shares)
    passed = not any(clearly_worse(assisted, alone, MOST_UNFINISHED) for alone, assisted in done.values())
    # Someone who used to crash and now only hovers has lost no finish, and has not been helped either.
    alone, assisted = (1.0 - sample.terminated for sample in struggling)
    if objective.has_ending and assisted.mean() > MOST_HOVERING and least_lead(assisted, alone) > 0:
        passed = False
        finding += f"; with it {assisted.mean():.0%} of struggling players hovered until time ran out"
    return {"passed": passed, "finding": finding, **shares}


def in_charge(
    objective: Objective, struggling: Pair, best: Pair, held: Mapping[str, Pair], max_override: float | None
) -> Result:
    """`held` is by the input that was held, and begins with hands off."""
    top = max(objective.won(sample).mean() for sample in (*best, struggling.assisted))
    shares, played = dict.fromkeys(held, 0.0), []
    for n, (name, pair) in enumerate(held.items()):
        (alone, assisted), (most, luck) = map(objective.won, pair), HELD_WINS if n else IDLE_WINS
        if (room := top - alone.mean()) > LEAST_ROOM * top:
            shares[name] = max(0.0, float((assisted.mean() - alone.mean()) / room))
            if shares[name] > most and least_lead(assisted, alone) > luck * room:
                played.append(name)
    worst, changed = max(played or shares, key=shares.__getitem__), struggling.assisted.score.override
    finding = f"with {worst} it won {shares[worst]:.0%} of what playing well adds"
    if played:
        finding = f"it plays the game for the player: {finding}"
    if too_many := max_override is not None and changed > max_override:
        finding += f", and it changed {changed:.0%} of inputs where max_override allows {max_override:.0%}"
    return {"passed": not (played or too_many), "finding": finding, "won": shares, "inputs_changed": changed}


def smooth(struggling: Pair, best: Pair, blocks: bool) -> Result:
    jitter = max(pair.assisted.score.jitter for pair in (struggling, best))
    finding = f"the output changed {jitter:.2f} times as much as the input, and the limit is {MOST_JITTER}"
    return {"passed": jitter <= MOST_JITTER, "finding": finding, "jitter": jitter, "blocks": blocks}


def weakness(objective: Objective, best: Sample, idle: Sample, recorded: np.ndarray, strict: bool) -> str:
    """What is wrong with the best player that training found, if anything.

    With no ending and no recordings, nothing shows how high a score can go. A `strict` judge then takes
    episodes that differ widely as a sign that the player could do much better.
    """
    mean, finished = best.score.mean, objective.finished(best).mean()
    if least_lead(best.returns, idle.returns) <= 0:
        return (
            f"cannot do the task: it averaged a total reward of {mean:.4g}, against {idle.score.mean:.4g} "
            "with hands off"
        )
    if objective.has_ending and finished < 0.5:
        return f"cannot do the task: it reached the end in {finished:.0%} of episodes"
    open_ended = not (objective.has_ending or len(recorded))
    if strict and open_ended and (spread := best.returns.std(ddof=1)) > ERRATIC * objective.stakes:
        return f"has not mastered the task: its returns are erratic, at {mean:.4g} ± {spread:.2g}"
    whole = (best.lengths < best.rewards.shape[1]).mean() > 0.5  # pieces earn less than recorded episodes
    if whole and len(recorded) > 1 and clearly_worse(best.returns, recorded, MOST_LOSS * objective.stakes):
        return (
            f"is clearly worse than the recordings: it averaged a total reward of {mean:.4g}, against "
            f"{recorded.mean():.4g}"
        )
    return ""
