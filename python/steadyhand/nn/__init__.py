"""Networks, optimizers and PPO, which several trainers share."""
