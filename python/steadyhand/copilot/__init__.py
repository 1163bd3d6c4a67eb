"""Shared autonomy: Q-learning with a pilot in the loop."""
