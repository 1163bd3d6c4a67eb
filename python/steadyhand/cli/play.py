"""`steadyhand play`."""

import logging
import random
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from steadyhand.cli.common import Assistance, Overwrite, Port, SceneName, one_thread, require_new_demo
from steadyhand.core.spec import DEFAULT_ASSISTANCE, EDITOR_PORT
from steadyhand.errors import InputError
from steadyhand.scenes import find_scene

WAIT = 3600  # seconds, for a trainer

log = logging.getLogger(__name__)


def play(
    scene: SceneName,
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
    """Play a bundled scene in a window, with keyboard, gamepad or mouse."""
    if model and connect:
        raise InputError("With --connect the trainer's model assists you. Leave out --model.")
    if record:
        require_new_demo(record, force)
    from steadyhand.bridge.contract import Model
    from steadyhand.bridge.player import serve
    from steadyhand.bridge.recorder import Recorder
    from steadyhand.views.play.human_env import HumanEnv
    from steadyhand.views.play.renderer import find_renderer
    from steadyhand.views.play.window import Closed, Window

    one_thread()
    rules, assistant = find_scene(scene), Model.load(model) if model else None
    if assistant:
        assistant.require_fit(rules.spec, f"the {rules.name} scene")
    recorder = Recorder(record, rules.spec) if record else None
    window = Window(
        find_renderer(rules), speed, assistance if model or connect else None, record.name if record else None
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
