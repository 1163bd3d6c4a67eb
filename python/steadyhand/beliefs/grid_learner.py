"""A run in the grid world, whose beliefs are tables: there is no value to train, so it takes seconds."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.check import Check
from steadyhand.assist.table_transfer import TableTransfer
from steadyhand.assist.trial import Arm
from steadyhand.assist.verdict import Verdict
from steadyhand.beliefs.choice import STEADY, Candidate, Findings, unexplained
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.tabular import fit_belief, log_chances, transfer_scores
from steadyhand.beliefs.value_trainers import CHECKS
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.discretized import sample
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.people.tabular import Problem
from steadyhand.people.walker import Walker, grid_problem, tally
from steadyhand.planning.dynamics import KnownDynamics, TransitionBatch
from steadyhand.scenes.gridworld import CELLS, MOVES, Gridworld

SURE = 0.9
EXCEPTIONS = (0.01, 0.1, 0.4, 0.75, 0.99)  # shares of controls that may depart from the shared table

log = logging.getLogger(__name__)


@dataclass
class Intent:
    moves: Tensor  # [cells, A], the move that the model makes of each control
    sure: Tensor  # [cells, A], whether the person means that outcome with a chance of at least SURE
    held_out: dict[str, float]
    noise: float


def held_out_scores(problem: Problem, demos: Demonstrations) -> dict[str, float]:
    """Mean ln π of a quarter of the play, fitted to the rest. Reality gets a noise of its own."""
    train, test = (tally(demos.x[rows], demos.inputs[rows]) for rows in (~demos.held_out, demos.held_out))
    real = log_chances(problem.logits(problem.solve()) / torch.logspace(-1.5, 4, 45)[:, None, None, None])
    logs = {
        "belief": log_chances(fit_belief(problem, train).logits(problem)),
        "real": real[(train * real).sum((1, 2, 3)).argmax()],
        "chance": -torch.tensor(len(MOVES)).log(),
    }
    return {name: ((test * each).sum() / test.sum()).item() for name, each in logs.items()}


def posterior_of_moves(problem: Problem, counts: Tensor, shared: Tensor, moves: Tensor) -> Tensor:
    """The posterior chance that each control is believed to lead where `moves` does.  -> [cells, A].

    It weighs all Aᴬ ways to give a cell's controls their moves, under a prior that follows the shared table
    as far as the cells do. States are judged by their real values, which a permutation leaves as they are.
    """
    controls, noises = torch.arange(len(MOVES)), torch.logspace(-1, 1, 9)
    ways, q = torch.cartesian_prod(*[controls] * len(MOVES)), problem.logits(problem.solve())[:, :CELLS]
    logs = torch.stack(
        [(counts[:, :CELLS, None] * log_chances(q[..., ways] / n)).sum((0, 3)) for n in noises]
    )
    exceptions = torch.tensor(EXCEPTIONS)[:, None, None]
    usual = torch.where(ways == shared.argmax(1), 1 - exceptions, exceptions / (len(MOVES) - 1))
    joint = (logs[:, None] + usual.log().sum(-1)[:, None]).flatten(0, 1)  # [noises · exceptions, cells, ways]
    posterior = torch.einsum("h,hsw->sw", joint.logsumexp(-1).sum(1).softmax(0), joint.softmax(-1))
    reached = problem.dynamics[:CELLS].argmax(-1)
    return (posterior[..., None] * (reached[:, ways] == reached.gather(1, moves)[:, None])).sum(1)


def one_to_one(scores: Tensor) -> Tensor:
    """The nearest table in which each of a cell's controls makes another move, so that no move is lost."""
    moves = torch.tensor([linear_sum_assignment(cell, maximize=True)[1].tolist() for cell in scores])
    return scores + (scores.max() - scores.min() + 1) * torch.eye(len(MOVES))[moves]


def best_player(problem: Problem, scores: Tensor | None = None) -> Walker:
    """A table of scores changes what the controls mean, so they plan for the grid as it makes it."""
    if scores is not None:
        made = scores.argmax(-1)[..., None].expand_as(problem.dynamics)
        problem = replace(problem, dynamics=problem.dynamics.gather(1, made))
    return Walker(problem.logits(problem.solve()) / STEADY)


class GridSoftQ:
    """The live agents walk at random, only to prove that they obey the bundled rules."""

    def __init__(self, settings: Settings, spec: Spec, demos: Demonstrations, seed: int) -> None:
        torch.manual_seed(seed)
        self.spec, self.demos, self.seed, self.scene = spec, demos, seed, Gridworld()
        self.problem, self.dynamics = grid_problem(settings.gamma), KnownDynamics(self.scene)
        self.columns = spec.situation_columns()
        self.seen_columns = spec.state_columns() + spec.pilot_columns()
        self.step, self.checked, self.finished = 0, 0, False
        self.findings, self.scores = Findings(), transfer_scores(self.problem.dynamics, self.problem.dynamics)
        self.intent: Intent | None = None

    def act(self, decisions: Decisions) -> Tensor:
        self.step += len(decisions.slots)
        return sample(decisions.masks.log())[:, None].float()

    def observe(self, transitions: Transitions) -> None:
        self.dynamics.require_same_moves(TransitionBatch.of(transitions, self.columns))
        self.checked += 1

    def learn(self) -> dict[str, float]:
        if self.checked >= CHECKS:
            self._conclude()
            self.finished = True
        return {}

    def interrupt(self) -> None:
        """Nothing is worth keeping of a run that stops before it has finished."""

    def _conclude(self) -> None:
        log.info("Fitting the belief to %d recorded decisions.", len(self.demos))
        problem, counts = self.problem, tally(self.demos.x, self.demos.inputs)
        held_out, belief = held_out_scores(problem, self.demos), fit_belief(problem, counts)
        assert belief.shared is not None
        # At a corner two moves leave the grid, and the shared table settles the tie.
        self.scores = transfer_scores(belief.dynamics, problem.dynamics) + 1e-3 * belief.shared
        moves = self.scores[:CELLS].argmax(-1)
        sure = posterior_of_moves(problem, counts, belief.shared, moves) >= SURE
        self.intent = Intent(moves, sure, held_out, belief.noise)
        if held_out["belief"] <= held_out["real"]:
            self.findings = Findings(verdict=Verdict.untried(unexplained(held_out)))
            return
        tables = {Candidate("one_to_one"): one_to_one(self.scores), Candidate("next_state"): self.scores}
        arms = [
            Arm(str(candidate), self._assistant(table), person=best_player(problem, table))
            for candidate, table in tables.items()
        ]
        people = Walker(belief.logits(problem)), best_player(problem)
        check = Check(self.spec, self.columns, *people, arms, 0, self.seed, smooth_blocks=False, leeway=0)
        check.simulate(self.scene)
        self.findings = Findings.of(check, list(tables))
        self.scores = tables.get(self.findings.candidate, self.scores)

    def _assistant(self, scores: Tensor) -> Assistant:
        return Assistant(self.seen_columns, self.dynamics.options, TableTransfer(scores))

    def assistant(self) -> Assistant:
        if self.findings.candidate == Candidate():
            return Assistant(self.seen_columns, self.dynamics.options)
        return self._assistant(self.scores)

    def state(self) -> dict[str, Any]:
        return {"step": self.step, "scores": self.scores, **self.findings.state()}

    def load(self, state: dict[str, Any], resume: bool) -> None:
        self.step = state["step"] if resume else 0

    def recall(self, state: dict[str, Any]) -> None:
        self.scores, self.findings = state["scores"], Findings.recalled(state)
