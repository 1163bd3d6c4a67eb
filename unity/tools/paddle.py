"""The Paddle sample's scene: a table within arm's reach."""

from piloted import Sample
from scene import Node, Scene

from steadyhand.scenes.paddle import BALL_RADIUS, GROUND, HIGHEST, PADDLE_RADIUS, ZONE, Paddle

METRES = 0.2  # to a unit of the physics, for the paddle as for the hand
LABELS: dict[str, list[str]] = {name: [] for name in ("Right", "Up", "Forward", "Pitch", "Roll")}
INSTRUCTIONS = "Lean the paddle to keep the ball over the table: with your hand, or I J K L."
TABLE = 0.8  # metres high


def build() -> Scene:
    scene = Sample(Paddle.spec, LABELS, sky="1b2230")
    paint, reach = scene.material, HIGHEST[0] + PADDLE_RADIUS
    scene.eye((0, 1.65, -1.35), pitch=11)
    area = Node(scene, "Area", (0, TABLE - GROUND * METRES, 0), (METRES,) * 3)
    cockpit = Node(scene, "Cockpit", (1.25, 2.2, 0.9), (0.9,) * 3, (0, 15, 0))
    # The policy overrides the hand's movement at every decision, so the pulse would never stop.
    agent = scene.player(area, cockpit, INSTRUCTIONS, controls={"haptics": 0})

    paddle = Node(area, "Face", (0, 1, 0))
    paddle.disc("Rubber", paint("Rubber", "d8372d", 0.6), PADDLE_RADIUS, 0.012)
    paddle.shape("Handle", "cube", paint("Wood", "d9b27c"), (0, 0, -0.7), (0.14, 0.08, 0.5))
    ball = area.shape("Ball", "sphere", paint("Ball", "ffb13d", 0.5), (0, 4.5, 0), (2 * BALL_RADIUS,) * 3)
    shadow = area.disc("Shadow", paint("Shadow", "000000a0", 0), BALL_RADIUS, 0.03)
    area.shape("Table", "cube", paint("Table", "1f5f9e"), (0, GROUND - 0.1, 0), (2 * reach, 0.2, 2 * reach))
    area.fence("Edge", paint("Edge", "ffffff", 0.3), reach, GROUND - 0.2, (0.08, 0.21))
    area.shape(
        "Height to Beat", "cube", paint("Zone", "35c48b", 0), (0, ZONE, reach), (2 * reach, 0.04, 0.04)
    )
    caption = Node(area, "Caption", (-2.5, ZONE + 0.8, reach), (0.8,) * 3)
    scene.view(area, agent, caption, 2, paddle=paddle.transform, ball=ball.transform, shadow=shadow.transform)

    hall = Node(scene, "Hall")
    hall.disc("Floor", paint("Floor", "3a4254"), 8, 0.001)
    hall.shape("Stand", "cylinder", paint("Stand", "232936"), (0, 0.38, 0), (0.5, 0.38, 0.5))
    return scene
