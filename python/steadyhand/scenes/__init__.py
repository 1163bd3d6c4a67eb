"""The bundled scenes."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

from steadyhand.core.spec import Spec
from steadyhand.errors import InputError

if TYPE_CHECKING:
    from steadyhand.scenes.scene import GoalScene, Scene

GOAL_SCENES = (
    "lander",
    "quadrotor",
    "navigation",
    "gridworld",
)  # whose rules a planner can use, under `scene`
SCENES = (*GOAL_SCENES, "paddle", "paddle2", "paddle3", "wayfinding")


def find_scene(name: str) -> "Scene":
    """Imports on demand, so that reading a recording does not wait for torch."""
    if name.lower() not in SCENES:
        raise InputError(f"There is no bundled scene named {name!r}. Choose from: {', '.join(SCENES)}.")
    return getattr(import_module(f"{__name__}.{name.lower().rstrip('23')}"), name.capitalize())()


def find_goal_scene(name: str) -> "GoalScene":
    if name.lower() not in GOAL_SCENES:
        raise InputError(f"A planner cannot use the scene {name!r}. Choose from: {', '.join(GOAL_SCENES)}.")
    return cast("GoalScene", find_scene(name))


def bundled_scene(spec: Spec) -> "Scene | None":
    """The one with this behavior's name, sensors and actions."""
    scene = find_scene(spec.behavior) if spec.behavior.lower() in SCENES else None
    return scene if scene and scene.spec == spec else None
