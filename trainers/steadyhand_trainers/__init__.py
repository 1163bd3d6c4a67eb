"""Steadyhand's trainers for mlagents-learn."""


def register() -> tuple[dict[str, type], dict[str, type]]:
    """The `mlagents.trainer_type` entry point."""
    from steadyhand_trainers.adapter import InverseSoftQTrainer
    from steadyhand_trainers.settings import TRAINER_TYPE, InverseSoftQSettings

    return {TRAINER_TYPE: InverseSoftQTrainer}, {TRAINER_TYPE: InverseSoftQSettings}
