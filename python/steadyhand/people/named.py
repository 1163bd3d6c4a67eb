"""Simulated people by name, such as `misguided:gravity=0.4,main_power=1.5`."""

from importlib import import_module

from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.people.factory import Factory
from steadyhand.people.flawed import flawed_people
from steadyhand.people.person import Idle, Person
from steadyhand.scenes.scene import Scene


def factories(spec: Spec, scene: Scene | None, expert: Person | None = None) -> dict[str, Factory]:
    """A bundled scene has its own people. In any other, the flawed ones are made from `expert`, if given."""
    people = {"expert": Factory({}, lambda _: expert)} if expert else {}
    if scene:
        family = type(scene).__module__.rpartition(".")[2]
        people = import_module(f"steadyhand.people.registry.{family}").people(scene)
    if people:
        people |= flawed_people(lambda: people["expert"].person("expert", ""), spec)
    return people | {"none": Factory({}, lambda _: Idle(spec.action_size))}


def named_person(text: str, spec: Spec, scene: Scene | None, expert: Person | None = None) -> Person:
    name, _, settings = (part.strip() for part in text.lower().partition(":"))
    known = factories(spec, scene, expert)
    if name not in known:
        raise InputError(
            f"There is no person named {name!r} for {spec.behavior}. "
            f"Use {', '.join(known)} or a .demo file to clone."
        )
    return known[name].person(name, settings)
