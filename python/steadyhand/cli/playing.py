"""Commands in which simulated people play."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from steadyhand.cli.common import (
    PERSON_HELP,
    Assistance,
    Episodes,
    Overwrite,
    SceneName,
    Seed,
    one_thread,
    require_new_demo,
)
from steadyhand.core.spec import DEFAULT_ASSISTANCE, EDITOR_PORT, MAX_AGENTS
from steadyhand.scenes import find_scene

log = logging.getLogger(__name__)


def record(
    scene: SceneName,
    out: Annotated[Path, Option(help="The .demo file to write.")],
    person: Annotated[str, Option(help=PERSON_HELP)] = "expert",
    episodes: Episodes = 20,
    seed: Seed = 0,
    model: Annotated[Path | None, Option(help="Record play that this .onnx file assists.")] = None,
    assistance: Assistance = DEFAULT_ASSISTANCE,
    longest: Annotated[int | None, Option(min=1, help="Cut each episode at this many decisions.")] = None,
    force: Overwrite = False,
) -> None:
    """Record a simulated person, as Unity's recorder would."""
    require_new_demo(out, force)
    from steadyhand.assist.trial import Arm
    from steadyhand.bridge.contract import Model
    from steadyhand.bridge.demonstrations import as_recording
    from steadyhand.bridge.recorder import write_demo
    from steadyhand.training.evaluation import Exported, find_person, simulate

    one_thread()
    rules = find_scene(scene)
    rules.max_decisions = min(rules.max_decisions, longest or rules.max_decisions)
    arm = Arm(
        person, Exported(Model.load(model), rules.spec, f"the {scene} scene") if model else None, assistance
    )
    score = simulate(rules, find_person(person, rules.spec, rules, seed), arm, episodes, seed, keep=True)
    write_demo(out, as_recording(score.shown, rules.spec))
    log.info(
        "Recorded %d episodes, %.0f%% successful, to %s.",
        episodes,
        100 * score.figures(rules)["success"],
        out,
    )


def player(
    scene: SceneName,
    agents: Annotated[int, Option(min=1, max=MAX_AGENTS)] = 32,
    port: Annotated[int, Option("--port", "--mlagents-port", min=1, max=65535)] = EDITOR_PORT,
    person: Annotated[str | None, Option(help=f"Who fills the pilot sensor: {PERSON_HELP}")] = None,
    wait: Annotated[float, Option(min=0, help="Seconds to wait for a trainer.")] = 60,
    # A trainer gives these to a build, so a script that runs the player can be one.
    _log: Annotated[str, Option("-logFile", hidden=True)] = "",
    _headless: Annotated[bool, Option("-nographics", "-batchmode", hidden=True)] = False,
) -> None:
    """Stand in for pressing Play: serve a bundled scene to a trainer on this machine."""
    from steadyhand.bridge.player import serve
    from steadyhand.people.piloted import Piloted
    from steadyhand.scenes.simulation import Simulation

    one_thread()
    rules = find_scene(scene)
    vector_env = Simulation(rules, agents)
    if person:
        from steadyhand.training.evaluation import find_person

        vector_env = Piloted(rules, agents, find_person(person, rules.spec, rules, 0))
    log.info("Playing %s with %d agents for the trainer on port %d.", rules.name, agents, port)
    log.info("The trainer left after %d steps.", serve([vector_env], port, wait))
