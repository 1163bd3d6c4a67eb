"""The YAML, as both drivers read it."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from mlagents.trainers.settings import TrainerSettings

from steadyhand.errors import InputError
from steadyhand.nn.settings import PPOSettings, RunSettings
from steadyhand_trainers import kinds
from steadyhand_trainers.checks import Checks
from steadyhand_trainers.on_policy import PPOHyperparameters

if TYPE_CHECKING:
    from steadyhand.training.job import Plan

TRAINER_TYPES = {m.name: import_module(f"{kinds.__name__}.{m.name}") for m in iter_modules(kinds.__path__)}


def checked(behavior: str, trainer: TrainerSettings) -> tuple[RunSettings, Checks]:
    """The learner's own settings, and what is wrong with them."""
    kind = TRAINER_TYPES[trainer.trainer_type]
    checks = Checks(behavior, trainer, guided=issubclass(kind.Hyperparameters, PPOHyperparameters))
    return kind.read(trainer, checks), checks


def read_settings(behavior: str, trainer: TrainerSettings) -> RunSettings:
    settings, checks = checked(behavior, trainer)
    checks.finish()
    return settings


def make_plan(
    folder: Path, trainer: TrainerSettings, seed: int, resume: bool, inference: bool, device: str = "cpu"
) -> "Plan":
    """Checks the settings and reads the recordings."""
    # Imported here, so that runs of other trainers do not pay for ours.
    from steadyhand.bridge.demonstrations import demo_location, load_recordings
    from steadyhand.training.job import Plan

    settings = read_settings(folder.name, trainer)
    if inference and not (resume or trainer.init_path):
        raise InputError("--inference needs a trained model. Add --resume or --initialize-from.")
    demo_path = getattr(trainer.hyperparameters, "demo_path", None)
    by_ppo = isinstance(settings, PPOSettings)
    imitated = settings.imitated if isinstance(settings, PPOSettings) else []
    recordings = {
        text: load_recordings(demo_location(text), folder.name, any_input=by_ppo)
        for text in dict.fromkeys(filter(None, (demo_path, *imitated)))
    }
    plan = Plan(
        trainer.trainer_type,
        folder,
        settings,
        recordings[demo_path] if demo_path else [],
        seed,
        resume,
        inference,
        Path(trainer.init_path) if trainer.init_path else None,
        trainer.checkpoint_interval,
        trainer.keep_checkpoints,
        trainer.summary_freq,
        "cpu" if inference else device,
        imitated={text: recordings[text] for text in imitated},
        action_names=getattr(trainer.hyperparameters, "action_names", ()),
    )
    if device.partition(":")[0] not in plan.job.devices:
        raise InputError(
            f"{plan.trainer_type} runs on {' or '.join(plan.job.devices)}, not {device}. "
            "Change --torch-device."
        )
    return plan
