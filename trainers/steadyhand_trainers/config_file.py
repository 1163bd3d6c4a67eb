"""A config's YAML."""

import logging
import re
from pathlib import Path
from typing import Any

import yaml

from steadyhand.errors import InputError
from steadyhand.text import TextFile

NULL = "tag:yaml.org,2002:null"

log = logging.getLogger("steadyhand.config")


class _Loader(yaml.SafeLoader):
    """PyYAML itself keeps the last of two equal keys. That stands only if the last is null: a switch."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.doubts: list[str] = []

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, lines = super().compose_mapping_node(anchor), dict[str, int]()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                continue
            if key.value in lines and value.tag == NULL:
                self.doubts.append(
                    f"sets {key.value} on line {lines[key.value]}, and turns it off again on line "
                    f"{key.start_mark.line + 1}. As in ML-Agents, it is off."
                )
            elif key.value in lines:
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
        content = (loader := _Loader(text)).get_single_data()
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(
            f"{path} is not valid YAML: {error}".replace("<unicode string>", path.name)
        ) from None
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    for doubt in loader.doubts:
        log.warning("%s %s", path, doubt)
    return content


def read_config(path: Path) -> dict[str, Any]:
    config = read_yaml(path)
    if not isinstance(config, dict) or not config.get("behaviors"):
        raise InputError(
            f"{path} has no `behaviors` section. Add one, with the name from Behavior Parameters."
        )
    return config


def with_flags(config: dict[str, Any], flags: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The command line's values, by section, go over the config's where they are not None."""
    config = dict(config)
    for section, values in flags.items():
        if isinstance(given := config.get(section) or {}, dict):
            config[section] = given | {key: value for key, value in values.items() if value is not None}
    return config
