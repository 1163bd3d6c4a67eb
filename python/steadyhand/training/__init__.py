"""Runs: the batched driver, checkpoints, and evaluation of what they export."""
