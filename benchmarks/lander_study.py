"""One seed of the lander's experiments: two unseen beliefs, each with its own model and the online one."""

from pathlib import Path

from beliefs import LANDER, RECORDED, covered, draw_people, play, refit
from commands import read_json

PEOPLE, EVALUATED, SHOWN = 2, 100, 20


def study(online: Path, seed: int, folder: Path) -> dict:
    """`online` is a finished run with `calibrate: online`. Its value also serves the people's own runs."""
    people = []
    for number, (person, physics, _) in enumerate(draw_people("misguided", PEOPLE, seed), PEOPLE * seed):
        own = refit(online, LANDER, person, RECORDED, number, folder / str(number))
        belief, loose = read_json(own / "belief.json"), read_json(own / "summary.json")["loose"]
        row = {
            "person": person,
            "true": list(physics.values()),
            "belief": [list(belief[name].values()) for name in physics],
            "covered": covered(belief, physics),
            "loose": [name in loose for name in physics],
        }
        for name, model in {"alone": None, "own": own, "online": online / "Lander"}.items():
            row[name] = play(LANDER, person, model, EVALUATED, 10_000 + number).figures(LANDER)
        people.append(row)
    correct = {
        name: play(LANDER, "expert", model, EVALUATED, 10_000 + seed).figures(LANDER)
        for name, model in {"alone": None, "online": online / "Lander"}.items()
    }
    return {"people": people, "correct": correct}


def flights(person: str, model: Path | None) -> list[tuple[list[float], list[float], bool]]:
    """x from the pad, y, and whether it landed."""
    episodes = play(LANDER, person, model, SHOWN, 0, keep=True).shown
    situations = (episode.observations[:, LANDER.spec.situation_columns()] for episode in episodes)
    return [
        ((x[:, 0] - x[:, 6]).tolist(), x[:, 1].tolist(), bool(LANDER.verdict(x[-1])[0])) for x in situations
    ]
