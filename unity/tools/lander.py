"""The Lander sample's scene. Inside the area, one unit is one unit of the physics."""

import random

from assets import Inline
from piloted import Sample
from scene import Node, Scene

from steadyhand.scenes.lander import MAX_X, PAD_HALF_WIDTH, Lander

METRES = 2  # to a unit of the physics
LABELS = {"Engine": ["off", "on"], "Steer": ["none", "left", "right"]}
INSTRUCTIONS = "Land gently between the flags. Space or trigger fires; arrows or stick steer."


def build() -> Scene:
    scene = Sample(Lander.spec, LABELS, sky="090c1c")
    scene.eye((0, 1.5, -5))
    area = Node(scene, "Area", size=(METRES,) * 3)
    agent = scene.player(area, Node(scene, "Cockpit", (0, 0.82, -3)), INSTRUCTIONS)
    shadow = Node(area, "Shadow")
    shadow.disc("Disc", scene.material("Shadow", "23242e"), 0.08, 0.005)
    caption = Node(area, "Caption", (0, 1, 0), (0.16,) * 3)
    scene.view(area, agent, caption, 0.6, pad=_pad(area), shadow=shadow.transform, **_craft(area))
    _moon(Node(scene, "Moon"))
    return scene


def _craft(area: Node) -> dict[str, Inline]:
    paint, craft = area.scene.material, Node(area, "Craft", (0, 1.3, 0))
    hull, foil, metal = paint("Hull", "f2f4f8"), paint("Foil", "e8b23c"), paint("Metal", "cfd6e4")
    craft.shape("Stage", "cube", foil, (0, 0.085, 0), (0.1, 0.06, 0.1), (0, 45, 0))
    craft.shape("Cabin", "sphere", hull, (0, 0.15, 0), (0.12, 0.11, 0.12))
    craft.shape("Window", "sphere", paint("Glass", "2f7fd6"), (0, 0.16, -0.045), (0.055, 0.04, 0.04))
    craft.shape("Nozzle", "cylinder", metal, (0, 0.045, 0), (0.04, 0.012, 0.04))
    craft.shape("Thrusters", "cylinder", metal, (0, 0.17, 0), (0.016, 0.07, 0.016), (0, 0, 90))
    for heading in (30, 150, 210, 330):
        leg = Node(craft, "Leg", turn=(0, heading, 0))
        leg.shape("Strut", "cylinder", metal, (0.085, 0.04, 0), (0.009, 0.047, 0.009), (0, 0, 38))
        leg.shape("Foot", "cylinder", metal, (0.114, 0.003, 0), (0.035, 0.003, 0.035))

    fire, heart = paint("Fire", "ff7a1f", 0), paint("FireHeart", "ffeb99", 0)
    flames = {
        "mainFlame": Node(craft, "Main Flame", (0, 0.035, 0), active=False),
        "leftFlame": Node(craft, "Steer Left Flame", (0.07, 0.17, 0), (0.5,) * 3, (0, 0, 90), False),
        "rightFlame": Node(craft, "Steer Right Flame", (-0.07, 0.17, 0), (0.5,) * 3, (0, 0, -90), False),
    }
    for flame in flames.values():
        flame.shape("Plume", "sphere", fire, (0, -0.07, 0), (0.045, 0.15, 0.03))
        flame.shape("Heart", "sphere", heart, (0, -0.04, 0), (0.026, 0.08, 0.045))
    blast = Node(craft, "Blast", (0, 0.08, 0), active=False)
    for roll in (10, 40, 70):
        blast.shape("Burst", "cube", fire, (0, 0, 0), (0.24, 0.24, 0.02), (0, 0, roll))
    blast.shape("Heart", "sphere", heart, (0, 0, 0), (0.17, 0.17, 0.17))
    return {"craft": craft.transform, "blast": blast.object} | {k: v.object for k, v in flames.items()}


def _pad(area: Node) -> Inline:
    paint, pad = area.scene.material, Node(area, "Pad")
    pole, cloth = paint("Pole", "ffffff", 0.4), paint("Flag", "ffd83d", 0.3)
    pad.disc("Deck", paint("Deck", "35c48b"), PAD_HALF_WIDTH, 0.003)
    for side in (-1, 1):
        pad.shape("Pole", "cylinder", pole, (side * PAD_HALF_WIDTH, 0.1, 0), (0.008, 0.1, 0.008))
        pad.shape("Flag", "cube", cloth, (side * (PAD_HALF_WIDTH + 0.04), 0.175, 0), (0.08, 0.05, 0.003))
    return pad.transform


def _moon(moon: Node) -> None:
    paint, between = moon.scene.material, random.Random(4).uniform
    dust, rock, crater = paint("Dust", "6f7182"), paint("Rock", "5c5f73", 0.9), paint("Crater", "5d5f70")
    limit, star = paint("Limit", "e0523f", 0.4), paint("Star", "dfe6ff", 0)
    moon.shape("Ground", "cylinder", dust, (0, -0.5, 0), (180, 0.5, 180))
    moon.shape("Earth", "sphere", paint("Earth", "4f9df0", 1), (-38, 36, 100), (13, 13, 13))
    for side in (-1, 1):
        moon.shape("Limit", "cylinder", limit, (side * MAX_X * METRES, 0.15, 0), (0.04, 0.15, 0.04))
    for i in range(14):
        size, turn = between(7, 13), (between(20, 40), between(0, 90), between(20, 40))
        moon.shape("Peak", "cube", rock, (7.5 * i - 49, -0.3 * size, between(34, 44)), (size,) * 3, turn)
    for i in range(9):
        size, at = between(0.8, 2.6), (3.2 * i - 13, 0, between(2.5, 14))
        moon.shape("Crater", "cylinder", crater, at, (size, 0.01 + 0.002 * i, size))
        size, at = between(0.15, 0.5), ((-1) ** i * between(3.2, 8), 0, between(-1.5, 8))
        moon.shape("Boulder", "cube", rock, at, (size,) * 3, (between(0, 90), between(0, 90), 30))
    for _ in range(35):
        moon.shape("Star", "cube", star, (between(-130, 130), between(14, 80), 120), (between(0.2, 0.4),) * 3)
