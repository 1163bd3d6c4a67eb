"""Inverse soft Q-learning: what a person believes about the physics, from how they steer."""
