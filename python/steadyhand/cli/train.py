"""`steadyhand train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from steadyhand.cli.common import Gym
from steadyhand.core.spec import EDITOR_PORT, MAX_AGENTS
from steadyhand.errors import InputError
from steadyhand.scenes import find_scene


def train(
    config: Annotated[Path, Argument(help="The YAML that mlagents-learn reads.")],
    run_id: Annotated[str | None, Option(help="Results go to results/<run-id>.")] = None,
    scene: Annotated[str | None, Option(help="Train on this bundled scene, in process.")] = None,
    gym: Gym = None,
    env: Annotated[str | None, Option(help="Train on this build. By default, wait for the editor.")] = None,
    port: Annotated[
        int | None, Option("--port", "--base-port", min=1, max=65535, help="5004, or 5005 for builds.")
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. The protocol has no authentication.")
    ] = "localhost",
    agents: Annotated[int | None, Option(min=1, max=MAX_AGENTS, help="How many play in process.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue this run.")] = False,
    force: Annotated[bool, Option("--force", help="Overwrite this run.")] = False,
    initialize_from: Annotated[str | None, Option(help="Start from that run's checkpoint.")] = None,
    inference: Annotated[
        bool, Option("--inference", help="Assist with the checkpoint; do not train.")
    ] = False,
    seed: Annotated[int | None, Option(min=-1, max=2**31 - 2**16)] = None,
    results_dir: Annotated[str | None, Option()] = None,
    num_envs: Annotated[
        int | None, Option(min=1, max=256, help="How many copies of the build to run.")
    ] = None,
    no_graphics: Annotated[bool, Option("--no-graphics")] = False,
    time_scale: Annotated[float | None, Option(min=0.01)] = None,
    timeout_wait: Annotated[int | None, Option(min=1, help="Seconds to wait for the scene.")] = None,
    torch_device: Annotated[str | None, Option(help="cpu, the default, or cuda for split_ppo.")] = None,
) -> None:
    """Train with the batched driver: the same config and results as mlagents-learn, faster."""
    from steadyhand_trainers.config import make_driver, read_config, read_options

    flags: dict[str, dict[str, Any]] = {
        "checkpoint_settings": {
            "run_id": run_id,
            "resume": resume or None,
            "force": force or None,
            "initialize_from": initialize_from,
            "inference": inference or None,
            "results_dir": results_dir,
        },
        "env_settings": {"env_path": env, "seed": seed, "num_envs": num_envs, "timeout_wait": timeout_wait},
        "engine_settings": {"time_scale": time_scale, "no_graphics": no_graphics or None},
        "torch_settings": {"device": torch_device},
    }
    options = read_options(read_config(config), str(config), flags)
    environment = options.env_settings
    if sum(map(bool, (scene, gym, environment.env_path))) > 1:
        raise InputError("Choose one of --scene, --gym and --env.")
    port = port or (environment.base_port if environment.env_path else EDITOR_PORT)
    make_driver(options).train(find_scene(scene) if scene else gym, agents, port, host)
