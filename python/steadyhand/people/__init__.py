"""Simulated and cloned people."""
