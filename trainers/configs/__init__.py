"""Trainer configs, shipped with the package."""
