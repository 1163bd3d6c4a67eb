"""Steps a second on paddle3: split_ppo beside stock PPO and Stable-Baselines3.

    python benchmarks/ppo_speed.py [process] [memory]

All have ML-Agents' default 2×128 actor and critic, batch 1,024, buffer 10,240 and 3 epochs; the LSTMs have 64
units. Start-up and the first update are left out. Stable-Baselines3 gets its better number of threads.
SBX joins in where it is installed, as by `uv run --with sbx-rl`.
"""

import resource
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from ppo_runs import DRIVER, LSTM, STOCK, train, write_player

BUFFER = 10_240


def rate(who: str, folder: Path, buffers: int, network: dict, *flags: object) -> float:
    settings = {
        "max_steps": (2 + buffers) * BUFFER + 1,
        "summary_freq": 2 * BUFFER,
        "network_settings": network,
    }
    first, *_, last = train(who, folder / "run", "Paddle3", settings | {"checkpoint_interval": 10**9}, *flags)
    return (last.step - first.step) / (last.seconds - first.seconds)


def stock(folder: Path, agents: int, network: dict) -> float:
    """Over the wire, which is the only way that it plays."""
    player = write_player(folder / "player", f"Simulation(find_scene('paddle3'), {agents})")
    return rate(STOCK, folder, 4, network, "--env", player)


def peer(steps: int, agents: int, *kind: str) -> float:
    command = [sys.executable, str(Path(__file__).with_name("ppo_peers.py")), str(steps), str(agents)]
    return max(
        float(subprocess.check_output([*command, threads, *kind], stderr=subprocess.DEVNULL))
        for threads in "12"
    )


def show(title: str, ours: dict[str, float], peers: dict[str, float]) -> None:
    print(f"{title}: " + ", ".join(f"{name} {speed:,.0f}" for name, speed in peers.items()))
    for name, speed in ours.items():
        print(
            f"  {name} {speed:,.0f}: " + ", ".join(f"{speed / s:.1f}× {n}" for n, s in peers.items()),
            flush=True,
        )


def main(parts: list[str], folder: Path) -> None:
    if "memory" in parts:  # first, since the figure is the peak over all children so far
        for network in ({}, LSTM):
            for buffers in (20, 200):
                rate(DRIVER, folder, buffers, network, "--scene", "paddle3")
                peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
                print(f"Peak memory over {buffers * BUFFER:,} steps{' with LSTM' * bool(network)}: {peak} MB")
    if "process" in parts:
        peers = {
            STOCK: stock(folder, 256, {}),
            "SB3 PPO": peer(200_000, 256),
        }
        if find_spec("sbx"):
            peers["SBX"] = peer(200_000, 256, "sbx")
        show("In process, 256 agents", {DRIVER: rate(DRIVER, folder, 60, {}, "--scene", "paddle3")}, peers)
        peers = {
            STOCK: stock(folder, 160, LSTM),
            "RecurrentPPO": peer(2 * BUFFER, 160, "lstm"),
        }
        show(
            "In process, LSTM, 160 agents",
            {DRIVER: rate(DRIVER, folder, 20, LSTM, "--scene", "paddle3")},
            peers,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:] or ["memory", "process"], Path(temporary))
