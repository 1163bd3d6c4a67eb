"""Commands in which a scene is played."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from steadyhand.cli.common import (
    PERSON_HELP,
    Assistance,
    Episodes,
    Json,
    Overwrite,
    Seed,
    one_thread,
    print_figures,
    require_new,
)
from steadyhand.errors import InputError
from steadyhand.scenes import SCENES, find_scene
from steadyhand.scenes.spec import DEFAULT_ASSISTANCE, EDITOR_PORT, MAX_AGENTS

SceneName = Annotated[str, Argument(metavar="SCENE", help=", ".join(SCENES))]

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
    if out.suffix != ".demo":
        raise InputError(f"{out} must end in .demo, or Unity and ML-Agents will not read it.")
    require_new(out, force)
    from steadyhand.assist.trial import Arm
    from steadyhand.bridge.contract import Model
    from steadyhand.bridge.demo import write_demo
    from steadyhand.bridge.demonstrations import as_recording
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
    stage = Simulation(rules, agents)
    if person:
        from steadyhand.training.evaluation import find_person

        stage = Piloted(rules, agents, find_person(person, rules.spec, rules, 0))
    log.info("Playing %s with %d agents for the trainer on port %d.", rules.name, agents, port)
    log.info("The trainer left after %d steps.", serve([stage], port, wait))


def evaluate(
    model: Annotated[Path, Argument(help="An exported .onnx file.")],
    scene: Annotated[str | None, Option(help=f"A bundled scene: {', '.join(SCENES)}.")] = None,
    env: Annotated[str | None, Option(help="A build of your own scene.")] = None,
    editor: Annotated[bool, Option("--editor", help="Your own scene, played in the editor.")] = False,
    person: Annotated[
        str | None, Option(help=f"{PERSON_HELP} Without one, the model plays by itself.")
    ] = None,
    episodes: Episodes = 200,
    seed: Seed = 1000,
    assistance: Annotated[
        float | None, Option(min=0, max=1, help="The slider: 0.5 with a person, and 1 without.")
    ] = None,
    port: Annotated[int, Option(min=1, max=65535)] = EDITOR_PORT,
    time_scale: Annotated[float, Option(min=0.01)] = 20,
    as_json: Json = False,
) -> None:
    """Run an exported model in onnxruntime, and compare a person alone and assisted."""
    if sum(map(bool, (scene, env, editor))) != 1:
        raise InputError("Say where to play with one of --scene, --env and --editor.")
    from steadyhand.bridge.contract import Model
    from steadyhand.bridge.wire import Connection
    from steadyhand.training.evaluation import evaluate_bundled, evaluate_live

    one_thread()
    loaded = Model.load(model)
    if assistance is None:
        assistance = DEFAULT_ASSISTANCE if person else 1.0
    if scene:
        figures = evaluate_bundled(loaded, find_scene(scene), person, episodes, seed, assistance)
    else:
        with closing(Connection(port, timeout=60, build=env)) as connection:
            figures = evaluate_live(loaded, connection, person, episodes, seed, assistance, time_scale)
    print_figures(figures, as_json)
