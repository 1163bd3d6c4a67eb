"""A config's YAML, and the key that is to blame when ML-Agents cannot use it."""

import copy
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from steadyhand.errors import InputError
from steadyhand.text import TextFile

DEEPEST, MOST_KEYS = 6, 500


class _Loader(yaml.SafeLoader):
    """PyYAML itself keeps the last of two equal keys."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, lines = super().compose_mapping_node(anchor), dict[str, int]()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"):
            if key.value in lines:
                raise InputError(
                    f"has {key.value} twice, on lines {lines[key.value]} and {key.start_mark.line + 1}. "
                    "Keep one, or merge them."
                )
            lines[key.value] = key.start_mark.line + 1
        return node


def read_yaml(path: Path) -> Any:
    with TextFile(path).open() as file:
        text = re.sub(
            r"(?m)^\s*|:\s", lambda gap: gap[0].replace("\xa0", " "), file.read()
        )  # from a web page
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(
            f"{path} is not valid YAML: {error}".replace("<unicode string>", path.name)
        ) from None
    except InputError as error:
        raise InputError(f"{path} {error}") from None


def read_config(path: Path) -> dict[str, Any]:
    config = read_yaml(path)
    if not isinstance(config, dict) or not config.get("behaviors"):
        raise InputError(
            f"{path} has no `behaviors` section. Add one, with the name from Behavior Parameters."
        )
    return config


def culprit(config: dict[str, Any], fault: Callable[[dict[str, Any]], str]) -> str:
    """The innermost key without which the config's `fault` is gone, or is another."""
    found = fault(config)
    for *parents, key in islice(_keys(config, ()), MOST_KEYS):
        section = without = copy.deepcopy(config)
        for parent in parents:
            section = section[parent]
        value = section.pop(key)
        if key != "trainer_type" and fault(without) != found:
            shown = "" if isinstance(value, dict) else f": {value!r:.60}"
            return ".".join(map(str, (*parents, key))) + shown
    return "a value"


def _keys(section: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Each after those inside it."""
    if isinstance(section, dict) and len(path) < DEEPEST:
        for key, value in section.items():
            yield from _keys(value, (*path, key))
            yield *path, key
