"""The check in front of every export: choose an assistant on some episodes, and confirm it on fresh ones."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from steadyhand.assist import criteria, evidence
from steadyhand.assist.criteria import Pair, Result, least_lead
from steadyhand.assist.objective import Objective
from steadyhand.assist.rounds import Agents, Group, Round, Sample
from steadyhand.assist.trial import Arm, Score
from steadyhand.assist.verdict import PASSES_THROUGH, Verdict, blocking
from steadyhand.core.policy import Policy
from steadyhand.core.spec import DEFAULT_ASSISTANCE, Spec
from steadyhand.core.stream import Decisions, Transitions, play_out
from steadyhand.people.person import Person
from steadyhand.people.struggling import Holding, Struggling
from steadyhand.progress import Phase, Progress
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.simulation import Simulation

HORIZON = 1000  # decisions; a longer episode is scored in pieces
CHOOSING = 0.4  # of the steps; the rest confirm
SLIDING = 0.1  # of the steps, on top of them
# The fewest and the most episodes of each arm, in the round that chooses and in one that confirms.
STRUGGLING, BEST = ((12, 192), (48, 512)), ((6, 64), (24, 256))
HANDS_OFF, HELD = ((4, 16), (12, 64)), (4, 16)
SLIDER, SLID = (0.25, 0.75, 1.0), (24, 96)  # other positions, which are only reported, and their episodes
LEAST_STRUGGLE = 0.1  # of the best player's lead over hands off, which struggling players must clearly lose
MOST_HELD = 8  # inputs
USUAL = 0.5  # of the best player's decisions; to hold an input as usual as that, like the gas, is to play
SHOWN = 12
SIMULATED_AGENTS = 256

ALONE = Arm("alone")

Samples = list[list[Sample]]  # for each group, for each of its arms


class Check:
    """Takes over a running scene, and steers it until `finished`. Then `verdict` says what to export.

    The people read `columns` of an observation. `candidates` go from the gentlest to the strongest. One that
    changes what the controls mean may name, as its `person`, the best player who knows the new controls.
    It plans for `steps` decisions, and takes more if those hold too few episodes or if it must step down.

    smooth_blocks: whether a failed `smooth` stops an export.
    max_override: the most of a struggling player's inputs that may be changed.
    ordered: false if no candidate is stronger than another; the one that helped most is then preferred.
    leeway: the share of the gain that may be given up for a gentler candidate.
    imposing: the candidates that overrule people by what the best player has learned. If that player is weak
        they fail `no_harm`, since they would drag a better one down to its level and nobody here could tell.
    clone, recorded: a clone of the recordings, and the returns that their episodes really earned.
    prize: the largest reward that ended an episode in training, in case no player here finds that ending.
    exported: gives the model that candidate n would be exported as, if that is not its own policy. Once the
        check has decided, that model's slider is tried for the report.
    """

    def __init__(
        self,
        spec: Spec,
        columns: list[int],
        struggling: Person,
        best: Person,
        candidates: Sequence[Arm],
        steps: int,
        seed: int,
        *,
        smooth_blocks: bool,
        max_override: float | None = None,
        ordered: bool = True,
        leeway: float = 0.05,
        imposing: Collection[int] = (),
        clone: Person | None = None,
        recorded: Tensor | None = None,
        prize: float = 0.0,
        horizon: int = HORIZON,
        exported: Callable[[int], Policy] | None = None,
    ) -> None:
        self.spec, self.struggling, self.best, self.clone = spec, struggling, best, clone
        self.candidates, self.steps, self.ordered, self.leeway = candidates, steps, ordered, leeway
        self.smooth_blocks, self.max_override, self.prize = smooth_blocks, max_override, prize
        self.imposing, self.exported, self.controls = imposing, exported, spec.controls
        self.evidence: dict[str, Any] = {}
        self.stats, self.ended = evidence.GameStats(), list[str | None]()
        self.players: dict[int, str] = {}  # the arms of this round that the game's stats are kept for
        self.recorded = np.zeros(0) if recorded is None else recorded.double().numpy()
        self.agents, self.hands_off = Agents(spec, columns, best, horizon, seed), Holding(spec)
        self.seed, self.verdict, self.finished = seed, Verdict.untried(), False
        self.weakness = ""  # of the best player that training found, in words
        # From the round that chose: the struggling and the best player alone, and then with each candidate.
        self.struggling_scores: list[Score] = []
        self.best_scores: list[Score] = []
        self.rounds = self._run()
        self.round = next(self.rounds)

    @property
    def step(self) -> int:
        """The decisions that it has steered."""
        return self.agents.step

    @property
    def phase(self) -> Phase:
        """A round lasts until it has both its fewest episodes and its share of the steps."""
        played = int(self.round.complete.count_nonzero())
        begun = played + int((self.round.playing >= 0).count_nonzero())
        steps = 1 - (self.round.deadline - self.step) / max(1, self.round_steps)
        done = min(played / max(self.round.needed, begun), max(steps, played / self.round.scored))
        return replace(self.doing, figure=f"{played} episodes", done=done)

    def act(self, decisions: Decisions) -> Tensor:
        return self.round.act(decisions)

    def observe(self, transitions: Transitions) -> None:
        self.ended += [
            None if n is None else self.players.get(n) for n in self.round.arms_ending(transitions)
        ]
        self.round.observe(transitions)
        if not self.finished and self.round.finished:
            self.round = next(self.rounds, self.round)

    def note_stats(self, stats: Mapping[str, Sequence[float]]) -> None:
        """Call it after each step, with what the game has reported since. It may follow the verdict."""
        self.stats.add(self.ended, stats)
        self.ended = []
        if self.finished:
            self.evidence |= {"stats": self.stats.means(), "stray_stats": self.stats.stray_names()}

    def simulate(self, scene: Scene) -> None:
        """Play it all at once, in a bundled scene in this process."""

        def show() -> None:
            if progress.due:
                phase = self.phase
                if phase.name != progress.name:
                    progress.begin(phase.name)
                progress.update(phase.done or 0, phase.figure)

        with Progress("") as progress:
            play_out(Simulation(scene, SIMULATED_AGENTS), self, self.seed + 1, show)

    def _run(self) -> Generator[Round, None, None]:
        """`helps` is never tried again once it has failed, so more candidates give luck no more chances."""
        self.doing = Phase(
            "Checking which help works",
            "Simulated players, some of them bad or idle on purpose, now play alone and assisted, so the "
            "mean reward says nothing here.",
        )
        idle, struggling, best, *cloned = yield from self._compare()
        self.struggling_scores, self.best_scores = ([s.score for s in some] for some in (struggling, best))
        model = best[0]
        if self.clone and least_lead(cloned[0][0].returns, model.returns) > 0:
            self.best, model = self.clone, cloned[0][0]
        objective = Objective(model, idle[0], self.prize)
        judged = (self._judge(objective, n, struggling, best, [idle]) for n in range(1, len(best)))
        failed = [[name for name in blocking(checks) if name != "helps"] for checks in judged]
        self._note_weakness(objective, best[0], idle[0])

        left = self.shortlist([n for n, names in enumerate(failed) if not names], struggling) or [0]
        holders = self._holders(model)
        while left:
            pick = self._choose(left, struggling)
            wanted = criteria.episodes_to_confirm(objective, Pair(struggling[0], struggling[pick + 1]))
            checks, confirmed = yield from self._confirm(pick, holders, wanted)
            failed[pick] = blocking(checks)
            if not failed[pick] or "helps" in failed[pick]:
                break
            left = [n for n in left if n < pick or (n > pick and not self.ordered)]
            left = [n for n in left if not (self.weakness and n in self.imposing)]

        if not failed[pick]:
            yield from self._try_slider(pick, confirmed)
        table = [
            self._row(arm, Pair(struggling[0], sample), names)
            for arm, sample, names in zip(self.candidates, struggling[1:], failed, strict=True)
        ]
        reason = _reason(self.weakness, checks, failed, pick)
        chosen = None if failed[pick] else pick
        self.verdict = Verdict(chosen, reason, checks, table, bool(self.weakness), self.step, self.evidence)
        self.finished = True

    def _compare(self) -> Generator[Round, None, Samples]:
        """The round that chooses. If the scene forgives struggling players, it is played again with worse."""
        groups = self._groups(self.candidates, confirming=False)
        groups += [Group([replace(ALONE, person=self.clone)], *BEST[0])] if self.clone else []
        samples = yield from self._play(groups, CHOOSING)
        (idle, struggling, best), who = (some[0].returns for some in samples[:3]), self.struggling
        stakes = best.mean() - idle.mean()
        forgiven = stakes > 0 and least_lead(best, struggling) < LEAST_STRUGGLE * stakes
        if forgiven and isinstance(who, Struggling) and not who.muddled:
            self.struggling = Struggling(who.expert, self.spec, who.time_scale, muddled=True)
            return (yield from self._compare())
        return samples

    def _confirm(
        self, pick: int, holders: Sequence[Holding], wanted: int
    ) -> Generator[Round, None, tuple[dict[str, Result], Pair]]:
        """The five checks on fresh episodes, and those of the struggling players, who play `wanted`."""
        self.doing = Phase(f"Confirming {self.candidates[pick].name}", "It plays fresh episodes.")
        groups = self._groups([self.candidates[pick]], confirming=True, holders=holders)
        groups[-2].least = max(groups[-2].least, min(wanted, groups[-2].most // 2))
        alone = sum(len(group.arms) for group in groups[:-2])
        self.players, self.ended = {alone: "alone", alone + 1: "assisted"}, [None] * len(self.ended)
        self.stats.forget_episodes()
        *held, struggling, best = yield from self._play(groups, 1 - CHOOSING)
        self.evidence = {
            "tried": self.candidates[pick].name,
            "slider": evidence.slider(struggling[0], {DEFAULT_ASSISTANCE: struggling[1]}),
            "actions": evidence.touched(self.controls, struggling[1], best[1]),
            "rescue": evidence.rescue(self.controls, struggling[1]),
            "length": {"alone": struggling[0].score.length, "assisted": struggling[1].score.length},
        }
        objective = Objective(best[0], held[0][0], self.prize)
        if self.best is not self.clone:
            self._note_weakness(objective, best[0], held[0][0])
        imposed = bool(self.weakness) and pick in self.imposing
        return self._judge(objective, 1, struggling, best, held, holders, imposed), Pair(*struggling)

    def _try_slider(self, pick: int, confirmed: Pair) -> Generator[Round, None, None]:
        """The struggling players at the slider's other positions. It comes last, so it decides nothing."""
        self.doing, self.players = Phase("Trying the slider", "This is only for the report."), {}
        policy = self.exported(pick) if self.exported else self.candidates[pick].policy
        arms = [Arm(f"slider at {position}", policy, position, self.struggling) for position in SLIDER]
        (slid,) = yield from self._play([Group(arms, *SLID)], SLIDING)
        positions = dict(zip(SLIDER, slid, strict=True)) | {DEFAULT_ASSISTANCE: confirmed.assisted}
        self.evidence["slider"] = evidence.slider(confirmed.alone, positions)

    def shortlist(self, harmless: list[int], struggling: list[Sample]) -> list[int]:
        """The candidates that may be confirmed. `struggling` is the player alone, and then with each."""
        return harmless

    def _groups(
        self, candidates: Sequence[Arm], confirming: bool, holders: Sequence[Holding] = ()
    ) -> list[Group]:
        """Hands off, the holders, the struggling and the best: those with the longest episodes go first."""

        def arms(person: Person) -> list[Arm]:
            return [replace(arm, person=person) for arm in (ALONE, *candidates)]

        # A clone already has the person's own idea of the controls.
        best = arms(self.best) if self.best is self.clone else [ALONE, *candidates]
        shown = SHOWN * (not (confirming or self.spec.has_images))
        return [
            Group(arms(self.hands_off), *HANDS_OFF[confirming]),
            *(Group(arms(holder), *HELD) for holder in holders),
            Group(arms(self.struggling), *STRUGGLING[confirming], shown),
            Group(best, *BEST[confirming], shown),
        ]

    def _play(self, groups: Sequence[Group], share: float) -> Generator[Round, None, Samples]:
        self.round_steps = round(share * self.steps)
        yield Round(self.agents, groups, self.round_steps)
        samples = iter(self.round.samples())
        return [[next(samples) for _ in group.arms] for group in groups]

    def _holders(self, best: Sample) -> list[Holding]:
        inputs = torch.from_numpy(best.moves[:SHOWN][best.played[:SHOWN], 0])
        holders = [holder for holder in Holding.each_input(self.spec) if holder.share_of(inputs) < USUAL]
        return [holders[n] for n in torch.randperm(len(holders), generator=self.agents.generator)[:MOST_HELD]]

    def _note_weakness(self, objective: Objective, best: Sample, idle: Sample) -> None:
        self.weakness = criteria.weakness(objective, best, idle, self.recorded, strict=bool(self.imposing))

    def _judge(
        self,
        objective: Objective,
        arm: int,
        struggling: list[Sample],
        best: list[Sample],
        held: Samples,
        holders: Sequence[Holding] = (),
        imposed: bool = False,
    ) -> dict[str, Result]:
        """One arm against the first, which is the player alone."""
        weak, strong, *still = (Pair(samples[0], samples[arm]) for samples in (struggling, best, *held))
        inputs = {
            self._name(holder): pair for holder, pair in zip((self.hands_off, *holders), still, strict=True)
        }
        return {
            "helps": criteria.helps(objective, weak),
            "no_harm": criteria.no_harm(objective, strong, imposed),
            "finishes": criteria.finishes(objective, weak, strong),
            "in_charge": criteria.in_charge(objective, weak, strong, inputs, self.max_override),
            "smooth": criteria.smooth(weak, strong, self.smooth_blocks),
        }

    def _name(self, holder: Holding) -> str:
        control = self.controls[holder.action]
        return f"{control.name} held at {control.at(holder.value)}" if holder.value else "hands off"

    def _choose(self, left: list[int], struggling: list[Sample]) -> int:
        """The strongest, or the best if there is no order. Only clear evidence picks a gentler one."""
        alone, *returns = (sample.returns for sample in struggling)
        top = max(left, key=lambda n: returns[n].mean())
        if self.ordered:
            top = max(n for n in left if n == top or least_lead(returns[top], returns[n]) <= 0)
        slack = self.leeway * max(returns[top].mean() - alone.mean(), 0)
        return next(n for n in left if n == top or least_lead(returns[n], returns[top]) > -slack)

    @staticmethod
    def _row(arm: Arm, pair: Pair, failed: list[str]) -> Result:
        return {"name": arm.name, **evidence.gain(pair), "failed": failed}


def _reason(weakness: str, checks: dict[str, Result], failed: list[list[str]], pick: int) -> str:
    """The verdict in plain words. `failed` names each candidate's failed checks."""
    sentences = []
    if weakness:
        sentences.append(f"The best player that training found {weakness}. Raise max_steps and --resume.")
    if failed[pick]:
        findings = "; and ".join(f"{name}: {checks[name]['finding']}" for name in failed[pick])
        sentences.append(f"{PASSES_THROUGH}, because it failed {findings}.")
    else:
        finding, changed = checks["helps"]["finding"], checks["helps"]["inputs_changed"]
        sentences.append(f"The model assists: {finding}. It changed {changed:.0%} of their inputs.")
        if others := dict.fromkeys(name for names in failed[pick + 1 :] for name in names):
            sentences.append(f"Stronger help failed {', '.join(others)}.")
    return " ".join(sentences)
