"""`steadyhand play`."""

import logging
import random
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from steadyhand.cli.common import Assistance, Gym, Overwrite, Port, one_thread, require_new_demo
from steadyhand.core.spec import DEFAULT_ASSISTANCE, EDITOR_PORT
from steadyhand.errors import InputError
from steadyhand.scenes import SCENES, find_scene

if TYPE_CHECKING:
    from steadyhand.views.play.renderer import Renderer

WAIT = 3600  # seconds, for a trainer

log = logging.getLogger(__name__)


def play(
    scene: Annotated[str | None, Argument(metavar="[SCENE]", help=", ".join(SCENES))] = None,
    gym: Gym = None,
    keys: Annotated[
        str | None,
        Option(help="With --gym, a key for each choice of each action: none/left/right,none/up/down."),
    ] = None,
    model: Annotated[Path | None, Option(help="An exported .onnx file to assist you.")] = None,
    record: Annotated[Path | None, Option(help="The .demo file to write as you play.")] = None,
    connect: Annotated[
        bool, Option("--connect", help="Be the live pilot for a trainer on this machine.")
    ] = False,
    assistance: Assistance = DEFAULT_ASSISTANCE,
    episodes: Annotated[int | None, Option(min=1, help="Close the window after so many.")] = None,
    speed: Annotated[float, Option(min=0.1, max=10, help="As a multiple of real time.")] = 1,
    seed: Annotated[int | None, Option(min=0, max=2**31, help="The same seed gives the same starts.")] = None,
    port: Port = EDITOR_PORT,
    force: Overwrite = False,
) -> None:
    """Play a bundled scene or a Gymnasium environment in a window, with keyboard, gamepad or mouse."""
    if bool(scene) == bool(gym):
        raise InputError(f"Say what to play with either --gym or a scene's name: {', '.join(SCENES)}.")
    if keys and not gym:
        raise InputError("--keys goes with --gym. A bundled scene has its own keys.")
    if model and connect:
        raise InputError("With --connect the trainer's model assists you. Leave out --model.")
    if record:
        require_new_demo(record, force)
    from steadyhand.bridge.contract import Model
    from steadyhand.bridge.player import serve
    from steadyhand.bridge.recorder import Recorder
    from steadyhand.views.play.human_env import HumanEnv
    from steadyhand.views.play.window import Closed, Window

    one_thread()
    renderer, assistant = _renderer(scene, gym, keys), Model.load(model) if model else None
    if assistant:
        assistant.require_fit(renderer.env.spec, gym or f"the {scene} scene")
    recorder = Recorder(record, renderer.env.spec) if record else None
    window = Window(
        renderer, speed, assistance if model or connect else None, record.name if record else None
    )
    human_env = HumanEnv(window, recorder, episodes)

    def waiting() -> bool:
        window.frame(f"Waiting for a trainer on port {port}")
        return True

    with suppress(Closed, KeyboardInterrupt):
        if connect:
            serve([human_env], port, WAIT, waiting)
            log.info("The trainer has left.")
        else:
            human_env.play(assistant, random.randrange(2**30) if seed is None else seed)
    print(f"Played {window.readings.verdicts.total()} episodes: {window.readings.tally or 'none ended'}.")
    if recorder and recorder.records:
        print(f"Recorded {recorder.records} records to {record}.")


def _renderer(scene: str | None, gym: str | None, keys: str | None) -> "Renderer":
    from steadyhand.views.play.renderer import find_renderer

    if not gym:
        return find_renderer(find_scene(scene or ""))
    from steadyhand.views.play.gym import GymRenderer

    return GymRenderer(gym, keys)
