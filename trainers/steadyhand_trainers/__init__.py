"""Steadyhand's trainers for mlagents-learn."""


def register() -> tuple[dict[str, type], dict[str, type]]:
    """The `mlagents.trainer_type` entry point."""
    from steadyhand_trainers.adapter import RunTrainer
    from steadyhand_trainers.launch import check_configs_at_launch
    from steadyhand_trainers.settings import TRAINER_TYPES

    check_configs_at_launch()
    hyperparameters = {name: module.Hyperparameters for name, module in TRAINER_TYPES.items()}
    return dict.fromkeys(TRAINER_TYPES, RunTrainer), hyperparameters
