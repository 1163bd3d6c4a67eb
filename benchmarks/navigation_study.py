"""One seed of navigation's experiments: the dynamics of people who ignore inertia, and their assistance."""

from pathlib import Path

import torch
from beliefs import covered, play, read_config, refit
from commands import read_json

from steadyhand.beliefs import amortized
from steadyhand.beliefs.estimate import estimate
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_trainers import KnownValueTrainer
from steadyhand.bridge.demonstrations import as_demonstrations, as_recording
from steadyhand.core.scale import Shares
from steadyhand.scenes import find_scene
from steadyhand.training import checkpoints

SCENE = find_scene("navigation")
EPISODES, EVALUATED = (10, 60, 300), 100
NO_INERTIA = dict.fromkeys(SCENE.physics, 0.0)


def error(belief: dict, physics: dict[str, float]) -> float:
    """The Frobenius norm of the error in [A B], where (p′, v′) = A (p, v) + B u on both axes."""
    a1, a2, b = (belief[name]["estimate"] - true for name, true in physics.items())
    return (2 * (a1**2 + a2**2 + 2 * b**2)) ** 0.5


def fitted(value: Path, physics: dict[str, float], episodes: int, seed: int, together: bool = True) -> dict:
    """The trainer's fit alone, with no trial and no export."""
    torch.manual_seed(seed)
    network = read_config(value, "Navigation")["network_settings"]
    trainer = KnownValueTrainer(
        SCENE, Settings(**{key: network[key] for key in ("hidden_units", "num_layers")})
    )
    trainer.value.load_state_dict(checkpoints.load(value / "Navigation" / checkpoints.LATEST, {})["value"])
    trainer.value.dynamics.scale = Shares()
    trainer.value.dynamics.scale.together = together
    person = "misguided:" + ",".join(f"{name}={share}" for name, share in physics.items())
    recording = as_recording(play(SCENE, person, None, episodes, seed, keep=True).shown, SCENE.spec)
    recorded = as_demonstrations([recording], SCENE.spec)
    belief = estimate(trainer.value, recorded, amortized.fit, amortized.polish).parameters
    return {"error": error(belief, physics), "covered": covered(belief, physics)}


def study(value: Path, seed: int, folder: Path) -> dict:
    found = {}
    for person in ("misguided", "direct"):
        run = refit(value, SCENE, person, EPISODES[-1], seed, folder / person)
        belief = read_json(run / "belief.json")
        alone, assisted = (
            play(SCENE, person, m, EVALUATED, 10_000 + seed).figures(SCENE) for m in (None, run)
        )
        found[person] = {
            "error": error(belief, NO_INERTIA),
            "covered": covered(belief, NO_INERTIA),
            "alone": alone["success"],
            "assisted": assisted["success"],
            "momentum called loose": "momentum" in read_json(run / "summary.json")["loose"],
        }
    fewer = [fitted(value, NO_INERTIA, n, seed)["error"] for n in EPISODES[:-1]]
    shares = torch.rand(50, 3, generator=torch.Generator().manual_seed(seed))
    other = dict(zip(SCENE.physics, shares[~SCENE.hopeless(shares)][0].tolist(), strict=True))
    return found | {
        "curve": [*fewer, found["misguided"]["error"]],
        "kept apart": fitted(value, NO_INERTIA, EPISODES[-1], seed, together=False),
        "random belief": fitted(value, other, EPISODES[-1], seed),
    }
