"""Simulated people by name, such as `misguided:gravity=0.4,main_power=1.5`."""

from importlib import import_module

from steadyhand.errors import InputError
from steadyhand.people.flawed import flawed_roles
from steadyhand.people.person import Idle, Person
from steadyhand.people.role import Role
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.spec import Spec


def named_person(text: str, spec: Spec, scene: Scene | None) -> Person:
    name, _, settings = (part.strip() for part in text.lower().partition(":"))
    roles = {"none": Role({}, lambda _: Idle(spec.action_size))}
    if scene:
        family = type(scene).__module__.rpartition(".")[2]
        cast = import_module(f"steadyhand.people.casts.{family}").cast(scene)
        roles = cast | flawed_roles(lambda: cast["expert"].person("expert", ""), spec) | roles
    if name in roles:
        return roles[name].person(name, settings)
    if not scene:
        raise InputError(
            f"The person {text!r} exists in bundled scenes only. For your own, name a .demo file to clone."
        )
    raise InputError(f"There is no person named {name!r}. Use {', '.join(roles)} or a .demo file.")
