"""Generated views of a street through a windscreen, for semantic segmentation."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from tapetum.data.demo.painting import (
    BLACK,
    GLASS,
    GREYS,
    PAINTS,
    WALLS,
    WHITE,
    Canvas,
    box,
    mirrored,
    noise,
    oval,
    pick,
    repeated,
)

CLASSES = ("sky", "building", "tree", "pavement", "road", "car", "person")
SKY, BUILDING, TREE, PAVEMENT, ROAD, CAR, PERSON = range(len(CLASSES))
HEIGHT, WIDTH = 128, 256
FOCAL_LENGTH = 170  # pixels
FAR = 400  # metres
SKIES = [(104, 156, 220), (136, 176, 220), (168, 178, 192), (120, 150, 190)]
SKINS = [(226, 184, 156), (186, 136, 102), (124, 86, 64)]


@dataclass(frozen=True)
class View:
    """Projects metres to pixels. The eye is above x = 0, and heights point up."""

    vanishing_point: complex
    eye_height: float

    def front(self, shape: np.ndarray, depth: float | np.ndarray) -> np.ndarray:
        """Project points x + height j at a depth."""
        return self.vanishing_point + (shape.conj() + self.eye_height * 1j) * FOCAL_LENGTH / depth

    def floor(self, shape: np.ndarray) -> np.ndarray:
        """Project points x + depth j on the ground."""
        return self.front(shape.real + 0j, shape.imag)

    def wall(self, shape: np.ndarray, x: float) -> np.ndarray:
        """Project points depth + height j on a wall along the street."""
        return self.front(x + 1j * shape.imag, shape.real)


def scene(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A (128, 256, 3) uint8 RGB picture and its (128, 256) uint8 class indices."""
    canvas = Canvas(HEIGHT, WIDTH)
    view = View(complex(rng.uniform(88, 168), rng.uniform(56, 76)), rng.uniform(1.5, 1.9))
    kerbs = np.array([-rng.uniform(3.6, 5.6), rng.uniform(2, 4)])
    fronts = kerbs + np.sign(kerbs) * rng.uniform(3, 4.5, 2)
    _paint_sky(canvas, rng)
    _paint_ground(canvas, rng, view, kerbs)
    for left in range(-60, 60, 12):
        skyline = view.front(box(left, 0, left + 12, rng.uniform(8, 26)), 150)
        canvas.paint(skyline, pick(rng, WALLS) * 0.4 + 95, BUILDING)
    for x in fronts:
        _paint_buildings(canvas, rng, view, x)

    things = []  # depth, x and painter
    for kerb in kerbs:
        for depth in rng.uniform(9, 45, rng.integers(1, 4)):
            things.append((depth, kerb + np.sign(kerb) * 0.9, _paint_tree))
        for depth in rng.uniform(6, 14, rng.integers(1, 3)):
            things.append((depth, kerb + np.sign(kerb) * rng.uniform(0.3, 2.2), _paint_person))
    for lane in np.linspace(kerbs[0] + 1.3, kerbs[1] - 1.3, 2):
        for depth in rng.uniform(7, 16) + np.arange(rng.integers(1, 3)) * rng.uniform(7, 14):
            things.append((depth, lane + rng.uniform(-0.3, 0.3), _paint_car))
    for depth, x, paint in sorted(things, key=lambda thing: -thing[0]):
        paint(canvas, rng, view, x, depth)
    return canvas.develop(rng), canvas.labels.copy()


def _paint_sky(canvas: Canvas, rng: Generator) -> None:
    height, width = HEIGHT // 2, WIDTH // 2
    billows = noise(rng, height, width // 2, 12) + 0.35 * noise(rng, height, width // 2, 3)
    haze = np.linspace(0, 1.1, height)[:, None]
    white = (haze + (0.6 * billows + rng.uniform(-0.3, 0.3)).clip(0)).clip(0, 1)[..., None]
    sky = np.append(pick(rng, SKIES), 0) * (1 - white) + np.append(WHITE, 0) * white
    cv2.resize(sky.astype(np.uint8), canvas.fine_labels.shape[::-1], canvas.colours)


def _paint_ground(canvas: Canvas, rng: Generator, view: View, kerbs: np.ndarray) -> None:
    left, right = kerbs
    slabs = pick(rng, GREYS + WALLS[:1]) * 1.1
    canvas.paint(box(0, view.vanishing_point.imag, WIDTH, HEIGHT), slabs, PAVEMENT, 6)
    joints = repeated(box(-12, 0, 12, 0.05), 1j * np.arange(3, 18, 1.1))
    canvas.paint(view.floor(joints), slabs * 0.86)
    canvas.paint(view.floor(box(left - 0.35, 2, right + 0.35, FAR)), slabs * 1.25)
    canvas.paint(view.floor(box(left - 0.12, 2, right + 0.12, FAR)), slabs * 0.55)
    canvas.paint(view.floor(box(left, 2, right, FAR)), pick(rng, GREYS) * 0.85, ROAD, 6)
    dashes = repeated(
        box(-0.07, 0, 0.07, 2), kerbs.mean() + 1j * np.arange(rng.uniform(2, 6), 60, 4.5)
    )
    canvas.paint(view.floor(dashes), WHITE, grain=8)
    if rng.random() < 0.3:
        stripes = np.arange(left + 0.3, right - 0.6, 1) + 1j * rng.uniform(5, 12)
        canvas.paint(view.floor(repeated(box(0, 0, 0.5, 2.5), stripes)), WHITE * 0.9, grain=8)
    side = rng.choice([-1, 1])
    for depth in range(2, 50, 8):
        shadow = box(side * 14, depth, side * rng.uniform(0, 7), depth + rng.uniform(4, 7))
        canvas.shade(view.floor(shadow), 0.74)


def _paint_buildings(canvas: Canvas, rng: Generator, view: View, x: float) -> None:
    """Paint one side of the street, from far to near."""
    light, outwards = rng.uniform(0.7, 1.05), np.sign(x)
    edges = 3 + np.append(0, np.cumsum(rng.uniform(7, 12, 7) * 1.15 ** np.arange(7)))
    for near, far in zip(edges[-2::-1], edges[:0:-1], strict=True):
        colour, floors = pick(rng, WALLS), int(rng.integers(1, 5))
        top, glass = 3 * floors + 1, GLASS * rng.uniform(0.9, 2.2)
        storeys = 3j * np.arange(floors)[:, None]
        canvas.paint(view.front(box(x, 0, x + outwards * 14, top), near), colour * 0.8, BUILDING, 5)
        end_windows = repeated(
            box(-0.5, 1.2, 0.5, 2.7), x + outwards * np.arange(2, 13, 2.5) + storeys
        )
        canvas.paint(view.front(end_windows, near), glass)
        colour = colour * light
        canvas.paint(view.wall(box(near, 0, far, top), x), colour, BUILDING, 5)
        ledges = np.array([box(near, 0, far, 0.5), box(near, top - 0.35, far, top)])
        canvas.paint(view.wall(ledges, x), colour * 0.72)
        windows = np.arange(near + 0.8, far - 1.6, 2.3) + storeys
        canvas.paint(view.wall(repeated(box(-0.15, 1, 1.35, 2.85), windows), x), colour * 1.18)
        canvas.paint(view.wall(repeated(box(0, 1.2, 1.2, 2.7), windows), x), glass)


def _paint_tree(canvas: Canvas, rng: Generator, view: View, x: float, depth: float) -> None:
    radius, scale = rng.uniform(1, 1.5), FOCAL_LENGTH / depth
    canvas.shade(view.floor(oval(complex(x, depth), 1.4 * radius, radius)), 0.7)
    trunk = x + 1j * mirrored(0.2j, 0.5 + 0.14j, 3.5 + 0.11j)
    canvas.paint(view.front(trunk, depth), pick(rng, SKINS[2:]) * 0.7, TREE, 14)
    clumps = x + 2.7j + radius * (np.array([1.4j, -0.6 + 0.7j, 0.6 + 0.7j]))
    canvas.foliage(rng, view.front(clumps, depth), radius * scale * 0.9, 0.5 - 0.85j, TREE)


def _paint_car(canvas: Canvas, rng: Generator, view: View, x: float, depth: float) -> None:
    colour, roof = pick(rng, PAINTS + GREYS[:2]), rng.uniform(1.4, 1.8)
    lamps = WHITE if x < -1.5 else np.array([224.0, 44, 36])
    canvas.shade(view.floor(box(x - 1.05, depth - 0.3, x + 1.05, depth + 3.8)), 0.45)

    def paint(shape: np.ndarray, colour: np.ndarray, behind: float = 0) -> None:
        canvas.paint(view.front(x + shape, depth + behind), colour, CAR)

    both = np.array([-1, 1])
    body = 1j * mirrored(0.24 + 0.84j, 0.4 + 0.9j, 0.85 + 0.9j, 1 + 0.8j)
    cabin = 1j * mirrored(0.95 + 0.8j, roof - 0.06 + 0.64j, roof + 0.52j)
    for behind in 3, 0.3:
        paint(repeated(oval(0.3j, 0.17, 0.32), 0.73 * both), BLACK, behind)
    for behind in np.linspace(3.6, 0.2, 12):  # slices, from far to near, make the flank
        paint(body, colour * 0.78, behind)
    for behind in np.linspace(2.5, 0.5, 7):
        paint(cabin, colour * 0.9, behind)
        paint(1j * mirrored(1.02 + 0.79j, roof - 0.12 + 0.67j), GLASS, behind)
    paint(cabin, colour, 0.3)
    paint(1j * mirrored(1.04 + 0.68j, roof - 0.12 + 0.55j), GLASS * rng.uniform(0.8, 1.6), 0.3)
    paint(body, colour)
    paint(box(-0.84, 0.24, 0.84, 0.42), colour * 0.45)
    paint(repeated(box(-0.17, 0.7, 0.17, 0.85), 0.66 * both), lamps)
    paint(box(-0.22, 0.5, 0.22, 0.62), WHITE)


def _paint_person(canvas: Canvas, rng: Generator, view: View, x: float, depth: float) -> None:
    size, stride = rng.uniform(0.95, 1.1), rng.uniform(0, 0.14)
    coat, skin = pick(rng, PAINTS + WALLS), pick(rng, SKINS)
    canvas.shade(view.floor(oval(complex(x, depth), 0.5, 0.3)), 0.6)
    legs = 1j * mirrored(0.9 + 0.22j, (0.2 + stride) * 1j, (0.03 + stride) * 1j, 0.65)
    arms = 1j * mirrored(1.5 + 0.08j, 1.43 + 0.26j, 0.86 + 0.33j)
    for shape, colour in [
        (legs, pick(rng, GREYS + PAINTS[3:4]) * 0.6),
        (repeated(oval(0.83j, 0.055, 0.08), np.array([-0.27, 0.27])), skin),
        (arms, coat * 0.75),
        (1j * mirrored(1.49 + 0.08j, 1.42 + 0.2j, 0.8 + 0.2j), coat),
        (oval(1.66j, 0.135, 0.15), pick(rng, SKINS) * 0.35),
        (oval(1.6j, 0.11, 0.125), skin),
    ]:
        canvas.paint(view.front(x + size * shape, depth), colour, PERSON)
