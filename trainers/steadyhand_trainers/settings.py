"""The YAML, as both drivers read it."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from mlagents.trainers.settings import TrainerSettings

from steadyhand.errors import InputError
from steadyhand_trainers import kinds
from steadyhand_trainers.checks import Checks

if TYPE_CHECKING:
    from steadyhand.training.job import Plan

TRAINER_TYPES = {m.name: import_module(f"{kinds.__name__}.{m.name}") for m in iter_modules(kinds.__path__)}


def read_settings(behavior: str, trainer: TrainerSettings) -> Any:
    checks = Checks(behavior, trainer)
    settings = TRAINER_TYPES[trainer.trainer_type].read(trainer, checks)
    checks.finish()
    return settings


def make_plan(
    folder: Path, trainer: TrainerSettings, seed: int, resume: bool, inference: bool, device: str = "cpu"
) -> "Plan":
    """Checks the settings and reads the recordings."""
    # Imported here, so that runs of other trainers do not pay for ours.
    from steadyhand.bridge.demonstrations import load_recordings
    from steadyhand.training.job import Plan

    settings = read_settings(folder.name, trainer)
    if inference and not (resume or trainer.init_path):
        raise InputError("--inference needs a trained model. Add --resume or --initialize-from.")
    demo_path = getattr(trainer.hyperparameters, "demo_path", None)
    plan = Plan(
        trainer.trainer_type,
        folder,
        settings,
        load_recordings(Path(demo_path).expanduser()) if demo_path else [],
        seed,
        resume,
        inference,
        Path(trainer.init_path) if trainer.init_path else None,
        trainer.checkpoint_interval,
        trainer.keep_checkpoints,
        trainer.summary_freq,
        "cpu" if inference else device,
    )
    if device.partition(":")[0] not in plan.job.devices:
        raise InputError(
            f"{plan.trainer_type} runs on {' or '.join(plan.job.devices)}, not {device}. "
            "Change --torch-device."
        )
    return plan
