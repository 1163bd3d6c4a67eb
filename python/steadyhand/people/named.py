"""Simulated people by name, such as `misguided:gravity=0.4,main_power=1.5`."""

from importlib import import_module

from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.people.factory import Factory
from steadyhand.people.flawed import flawed_roles
from steadyhand.people.person import Idle, Person
from steadyhand.scenes.scene import Scene


def roles(spec: Spec, scene: Scene | None, expert: Person | None = None) -> dict[str, Factory]:
    """A bundled scene has its own cast. In any other, the flawed people are made from `expert`, if given."""
    cast = {"expert": Factory({}, lambda _: expert)} if expert else {}
    if scene:
        family = type(scene).__module__.rpartition(".")[2]
        cast = import_module(f"steadyhand.people.casts.{family}").cast(scene)
    if cast:
        cast |= flawed_roles(lambda: cast["expert"].person("expert", ""), spec)
    return cast | {"none": Factory({}, lambda _: Idle(spec.action_size))}


def named_person(text: str, spec: Spec, scene: Scene | None, expert: Person | None = None) -> Person:
    name, _, settings = (part.strip() for part in text.lower().partition(":"))
    known = roles(spec, scene, expert)
    if name not in known:
        raise InputError(
            f"There is no person named {name!r} for {spec.behavior}. "
            f"Use {', '.join(known)} or a .demo file to clone."
        )
    return known[name].person(name, settings)
