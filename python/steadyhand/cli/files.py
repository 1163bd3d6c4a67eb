"""Commands on recordings and models."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from steadyhand.cli.common import Json, Overwrite, require_new
from steadyhand.errors import InputError

log = logging.getLogger(__name__)


def inspect(
    file: Annotated[Path, Argument(help="A .demo file, a folder of them, or an .onnx file.")],
    as_json: Json = False,
) -> None:
    """Describe a recording, or check that Unity will accept a model."""
    facts = _model_facts(file) if file.suffix.lower() == ".onnx" else _recording_facts(file)
    if as_json:
        print(json.dumps(facts))
    else:
        for name, value in (facts | {"sensors": ", ".join(map(_sensor_words, facts["sensors"]))}).items():
            if name not in ("warnings", "problems"):
                print(f"{name.replace('_', ' ') + ':':<20}{value}")
        for line in facts["warnings"]:
            print(f"Warning: {line}")
    if facts.get("problems"):
        raise InputError(f"Unity would not accept {file}. {' '.join(facts['problems'])} Export it again.")


def _sensor_words(sensor: Mapping[str, object]) -> str:
    kind = "PNG image" if sensor.get("compressed") else sensor.get("kind", "vector")
    return f"{sensor['name'] or 'unnamed'} {sensor['shape']}" + f" ({kind})" * (kind != "vector")


def _recording_facts(file: Path) -> dict[str, Any]:
    from steadyhand.bridge.demo import read_each, validate_demo

    validations = read_each([file], validate_demo)
    for other in validations[1:]:
        other.spec.require_match(other.source, validations[0].spec, validations[0].source)
    spec = max((validation.spec for validation in validations), key=lambda spec: spec.has_pilot)
    return {
        "behavior": spec.behavior,
        "records": sum(validation.records for validation in validations),
        "episodes_ended": sum(validation.episodes_ended for validation in validations),
        "assisted_records": sum(validation.assisted_records for validation in validations),
        "sensors": [
            {
                "name": s.name,
                "shape": list(s.shape),
                "goal": s.is_goal,
                "kind": s.kind,
                "compressed": s.compressed,
            }
            for s in spec.sensors
        ],
        "continuous_actions": spec.continuous,
        "discrete_branches": list(spec.branches),
        "warnings": [line for validation in validations for line in validation.warnings()],
    }


def _model_facts(file: Path) -> dict[str, Any]:
    from steadyhand.bridge.contract import Model

    model = Model.load(file)
    return {
        "unity_accepts": not model.problems,
        "sensors": [{"name": f"obs_{i}", "shape": list(shape)} for i, shape in enumerate(model.shapes)],
        "continuous_actions": model.continuous,
        "discrete_branches": list(model.branches),
        "memory_size": model.memory_size,
        "problems": model.problems,
        "warnings": [f"The output {name} is connected to nothing." for name in model.unconnected],
    }


def convert(
    inputs: Annotated[list[Path], Argument(help=".demo files, .csv files, or folders of .demo files.")],
    out: Annotated[Path, Argument(help="A .demo or a .csv file.")],
    like: Annotated[
        Path | None, Option(help="A recording with the CSV's behavior, sensors and actions.")
    ] = None,
    behavior: Annotated[str | None, Option(help="The CSV's behavior name.")] = None,
    continuous: Annotated[int | None, Option(min=0, help="How many of its actions are continuous.")] = None,
    branches: Annotated[str | None, Option(help="Its discrete branch sizes, such as 2,3.")] = None,
    force: Overwrite = False,
) -> None:
    """Turn .demo files into CSV and back, or merge several into one."""
    from steadyhand.bridge.demo import read_demo, read_each, validate_demo
    from steadyhand.bridge.recorder import write_demo
    from steadyhand.bridge.recording import Rows, in_parts
    from steadyhand.bridge.table import CsvRecording, Hints, write_csv
    from steadyhand.bridge.validation import Validation

    write = {".demo": write_demo, ".csv": write_csv}.get(out.suffix.lower())
    if not write:
        raise InputError(f"{out} must end in .demo or .csv.")
    require_new(out, force)
    hints = Hints(validate_demo(like).spec if like else None, behavior, continuous, _sizes(branches))

    def read(file: Path) -> Rows:
        return read_demo(file) if file.suffix.lower() == ".demo" else CsvRecording(file, hints)

    recordings = read_each(inputs, read)
    validations = [Validation(in_parts([recording])) for recording in recordings]
    for line in (line for validation in validations for line in validation.warnings()):
        log.warning(line)
    write(out, *recordings)
    records, episodes = sum(s.records for s in validations), sum(s.records - s.decisions for s in validations)
    print(f"Wrote {records} records in {episodes} episodes to {out}.")


def _sizes(text: str | None) -> tuple[int, ...] | None:
    parts = (text or "").replace(",", " ").split()
    if not all(part.isdecimal() and 0 < int(part) <= 1024 for part in parts):
        raise InputError(f"--branches is {text!r}. Give sizes from 1 to 1024, such as 2,3.")
    return tuple(map(int, parts)) or None
