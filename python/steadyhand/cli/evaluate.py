"""`steadyhand evaluate`."""

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from steadyhand.cli.common import (
    PERSON_HELP,
    Episodes,
    Gym,
    Json,
    Overwrite,
    Port,
    Seed,
    one_thread,
    print_figures,
    require_new,
)
from steadyhand.core.spec import EDITOR_PORT
from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.scenes import SCENES, find_scene

if TYPE_CHECKING:
    from steadyhand.training.study import Scoring

FILMED = 3  # episodes


def evaluate(
    model: Annotated[Path | None, Argument(help="An exported .onnx file.")] = None,
    scene: Annotated[str | None, Option(help=f"A bundled scene: {', '.join(SCENES)}.")] = None,
    gym: Gym = None,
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
    port: Port = EDITOR_PORT,
    time_scale: Annotated[float, Option(min=0.01)] = 20,
    gif: Annotated[Path | None, Option(help="Also animate three episodes of a bundled scene.")] = None,
    recordings: Annotated[
        Path | None,
        Option(help="In place of a model: a study, with a folder of .demo files for each person."),
    ] = None,
    out: Annotated[Path | None, Option(help="The folder for a study's results: results/<its name>.")] = None,
    success_above: Annotated[float | None, Option(help="In a study, the return that is a success.")] = None,
    penalty_below: Annotated[
        float | None, Option(help="In a study, count each reward of this or less as one penalty.")
    ] = None,
    force: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Compare a person alone and assisted: with a model in onnxruntime, or from recordings of real play."""
    if recordings:
        if any((model, scene, gym, env, editor, person, gif, assistance is not None)):
            raise InputError("--recordings scores play that has happened. Leave out the model and the scene.")
        from steadyhand.training.study import Scoring

        out = out or Path("results", recordings.resolve().name)
        _study(recordings, out, Scoring(success_above, penalty_below), force, as_json)
        return
    if not model or out or (success_above, penalty_below) != (None, None):
        raise InputError(
            "Name an .onnx file, or --recordings, which --out, --success-above and --penalty-below need."
        )
    if sum(map(bool, (scene, gym, env, editor))) != 1:
        raise InputError("Say where to play with one of --scene, --gym, --env and --editor.")
    if gif:
        if not scene or gif.suffix.lower() != ".gif":
            raise InputError("--gif needs --scene, and a name that ends in .gif.")
        require_new(gif, force)
    from steadyhand.bridge.contract import Model
    from steadyhand.bridge.wire import Connection
    from steadyhand.training.evaluation import (
        evaluate_bundled,
        evaluate_gym,
        evaluate_live,
        play_bundled,
        usual_assistance,
    )

    one_thread()
    loaded, assistance = Model.load(model), usual_assistance(person) if assistance is None else assistance
    if gym:
        print_figures(evaluate_gym(loaded, gym, person, episodes, seed, assistance), as_json)
        return
    if not scene:
        with closing(Connection(port, timeout=60, build=env)) as connection:
            print_figures(
                evaluate_live(loaded, connection, person, episodes, seed, assistance, time_scale), as_json
            )
        return
    rules = find_scene(scene)
    print_figures(evaluate_bundled(loaded, rules, person, episodes, seed, assistance), as_json)
    if gif:
        from steadyhand.views.play.animation import animation

        scores = play_bundled(loaded, rules, person, FILMED, seed, assistance, keep=True)
        write_atomically(gif, animation(rules, {arm: score.shown for arm, score in scores.items()}))


def _study(folder: Path, out: Path, scoring: "Scoring", force: bool, as_json: bool) -> None:
    from steadyhand.training.study import read_study
    from steadyhand.views.study_report import FILES, levels_table, study_files, table

    for name in FILES:
        require_new(out / name, force)
    study = read_study(folder, scoring)
    facts = study.figures()
    for name, content in zip(FILES, study_files(study, facts), strict=True):
        write_atomically(out / name, content)
    if as_json:
        print(json.dumps(facts | {"report": str(out / FILES[-1])}))
        return
    _print_table(table(facts))
    counts = "; ".join(f"{count} {name}" for name, count in facts["episodes"].items())
    print(f"\nPaired over {facts['participants']} participants. Episodes: {counts}.\n{facts['rule']}")
    if facts["unpaired"]:
        print(f"Not paired, for lack of whole episodes both ways: {', '.join(facts['unpaired'])}.")
    if levels := facts["levels"]:
        print(
            f"\nBy level of assistance, over {levels['participants']} participants. The report has each pair."
        )
        _print_table(levels_table(facts))
    print(f"Wrote {', '.join(FILES)} to {out}.")


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print((name.ljust(widths[0] - 2) + "".join(map(str.rjust, cells, widths[1:]))).rstrip())
