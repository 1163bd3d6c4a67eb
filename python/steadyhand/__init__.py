"""Steadyhand learns how a person steers, then helps them steer."""
