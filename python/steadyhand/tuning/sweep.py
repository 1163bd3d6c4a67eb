"""A sweep's YAML: an ordinary config with ranges in it, and a `tune` section."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from steadyhand.errors import InputError
from steadyhand.people.named import named_person
from steadyhand.people.spelling import is_recording
from steadyhand.scenes import SCENES, find_scene
from steadyhand.tuning.ranges import Range, filled, find_ranges
from steadyhand_trainers.config import read_config

MOST = {"trials": 1000, "episodes": 100_000, "seeds": 100}
ASSISTANTS = ("inverse_soft_q", "copilot")


@dataclass(frozen=True)
class Rules:
    """The `tune` section. docs/tuning.md describes each."""

    scene: str | None = None
    trials: int = 16
    seeds: tuple[int, ...] = (0, 1)
    person: str | None = None
    metric: str = "return"
    episodes: int = 100
    early_stopping: bool = True


@dataclass(frozen=True)
class Sweep:
    source: str
    sections: dict[str, Any]  # all but `tune` and `behaviors`
    behavior: str
    settings: dict[str, Any]  # the behavior's
    ranges: list[Range]
    rules: Rules
    build: str | None  # as an absolute path, since workers run in folders of their own

    def config(self, values: dict[str, Any]) -> dict[str, Any]:
        return {"behaviors": {self.behavior: filled(self.settings, self.ranges, values)}, **self.sections}

    def person(self, settings: dict[str, Any]) -> str | None:
        """Who plays when a model with these settings is scored."""
        if self.rules.person or settings.get("trainer_type") not in ASSISTANTS:
            return self.rules.person
        if demo_path := (settings.get("hyperparameters") or {}).get("demo_path"):
            return str(demo_path)
        raise InputError(
            f"{self.source} tunes an assistant. Under tune, name a person for it, such as laggy."
        )


def read_sweep(path: Path, scene: str | None, env: str | None) -> Sweep:
    sections = read_config(path)
    try:
        if not isinstance(behaviors := sections.pop("behaviors"), dict) or len(behaviors) != 1:
            raise ValueError("A sweep tunes one behavior. Leave one under `behaviors`.")
        ((behavior, settings),), given = behaviors.items(), sections.pop("tune", None) or {}
        if not isinstance(settings, dict) or not (ranges := list(find_ranges(settings))):
            raise ValueError(
                "Nothing is searched. Add a range, such as learning_rate: {uniform: [0.001, 0.01]}."
            )
        if not all(isinstance(part or {}, dict) for part in (given, *sections.values()) if part is not True):
            raise ValueError("A section holds a value, where it should hold settings. Check the indentation.")
        if env:
            sections["env_settings"] = (sections.get("env_settings") or {}) | {"env_path": env}
        rules = _rules(given | ({"scene": scene} if scene or env else {}))
        build = (sections.get("env_settings") or {}).get("env_path")
        _check_place(rules, build, sections)
    except ValueError as error:
        raise InputError(f"In {path}: {error}") from None
    return Sweep(
        str(path), sections, behavior, settings, ranges, rules, build and str(Path(str(build)).absolute())
    )


def _rules(section: dict) -> Rules:
    given = {str(name).lower(): _whole(value) for name, value in section.items()}
    given, known = {k: v for k, v in given.items() if v is not None}, [field.name for field in fields(Rules)]
    if unknown := given.keys() - known:
        raise ValueError(f"tune has no setting {min(unknown)}. It has {', '.join(known)}.")
    seeds = given.pop("seeds", list(Rules.seeds))
    if not isinstance(seeds, list) or not all(type(seed) is int and 0 <= seed < 2**30 for seed in seeds):
        raise ValueError(f"seeds is {seeds}. List them as whole numbers, such as [0, 1, 2].")
    words: dict = {name: str(given[name]).strip().lower() for name in ("scene", "metric") if name in given}
    rules = Rules(**given | words, seeds=tuple(dict.fromkeys(seeds)))
    for name, count in {
        "trials": rules.trials,
        "episodes": rules.episodes,
        "seeds": len(rules.seeds),
    }.items():
        if type(count) is not int or not 1 <= count <= MOST[name]:
            raise ValueError(f"tune asks for {count} {name}. Ask for 1 to {MOST[name]}.")
    if not isinstance(rules.early_stopping, bool):
        raise ValueError(f"early_stopping is {rules.early_stopping}. Use true or false.")
    if not isinstance(rules.person, str | None):
        raise ValueError(f"person is {rules.person}. Give a path, or a name with no space after its colon.")
    return rules


def _whole(value: Any) -> Any:
    """Numbers in quotes count, as they do in ML-Agents' own sections."""
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def _check_place(rules: Rules, build: str | None, sections: dict[str, Any]) -> None:
    if bool(rules.scene) == bool(build):
        raise ValueError(f"Give either a build with --env, or a scene with --scene: {', '.join(SCENES)}.")
    scene = find_scene(rules.scene) if rules.scene else None
    metrics = ["return", *(filter(None, ["success", scene.counts]) if scene else ())]
    if rules.metric not in metrics:
        raise ValueError(f"metric is {rules.metric}. This scene has {' and '.join(metrics)}.")
    if scene and rules.person and not is_recording(rules.person):
        named_person(rules.person, scene.spec, scene)
    if others := (sections.get("checkpoint_settings") or {}).keys() - {"results_dir"}:
        raise ValueError(
            f"A sweep cannot honour {min(others)} under checkpoint_settings. Use the command's flags, and "
            "init_path to start from a run."
        )
    if (sections.get("torch_settings") or {}).get("device") not in (None, "cpu"):
        raise ValueError("A sweep trains on CPUs. Remove torch_settings.")
