"""Generated overhead views of a harbour with an airfield, for instance segmentation."""

import numpy as np
from numpy.random import Generator

from tapetum.data.demo.painting import (
    BLACK,
    CIRCLE,
    GLASS,
    GREYS,
    PAINTS,
    WALLS,
    WHITE,
    Canvas,
    box,
    mirrored,
    pick,
    repeated,
)

CLASSES = ("airplane", "ship", "storage tank", "vehicle")
SIZE = 192
FIELD, WATER, ROAD, APRON, CLUTTER, FIRST_OBJECT = range(6)  # labels on the canvas
SOILS = [(112, 138, 78), (158, 148, 98), (140, 116, 88), (92, 122, 80), (168, 160, 134)]
WATERS = [(48, 96, 124), (58, 112, 118), (70, 98, 104), (78, 108, 92)]

# Coloured shapes, one unit long and facing +x. The first is the outline and holds the others.
Parts = list[tuple[np.ndarray, np.ndarray]]


def scene(rng: Generator) -> tuple[np.ndarray, list[tuple[int, np.ndarray]]]:
    """A (192, 192, 3) uint8 RGB picture, and each object's class and (192, 192) bool mask."""
    canvas = Canvas(SIZE, SIZE)
    along_road, sun = np.exp(2j * np.pi * rng.random(2))
    _paint_ground(canvas, rng, along_road)
    kinds = [  # how to draw it, its lengths, its shadow's length and where it may stand
        (_airplane, (40, 54), 3.5, [APRON]),
        (_ship, (34, 58), 2, [WATER]),
        (_tank, (18, 30), 4.5, [FIELD, APRON]),
        (_vehicle, (18, 25), 1.8, [ROAD] if rng.random() < 0.6 else [ROAD, APRON]),
    ]
    classes: list[int] = []
    for kind, (draw, lengths, shadow, ground) in enumerate(kinds):
        for _ in range(rng.integers(1, 4 if len(classes) <= 2 * kind else 3)):
            heading = along_road * 1j ** rng.integers(4, size=96) if ROAD in ground else None
            parts = _place(canvas, rng, draw(rng), rng.uniform(*lengths), ground, heading)
            if parts:
                _paint_parts(canvas, parts, -sun * shadow, FIRST_OBJECT + len(classes))
                classes.append(kind)
    for _ in range(rng.integers(2, 5)):
        if parts := _place(canvas, rng, _roof(rng), rng.uniform(16, 30), [FIELD], along_road):
            _paint_parts(canvas, parts, -sun * 3, CLUTTER)
    _plant_trees(canvas, rng, sun)
    masks = [(kind, canvas.labels == FIRST_OBJECT + index) for index, kind in enumerate(classes)]
    return canvas.develop(rng), masks


def _paint_ground(canvas: Canvas, rng: Generator, along_road: complex) -> None:
    """Lay out the land around a coast road, which runs along x with the sea towards -y."""
    origin = SIZE / 2 * (1 + 1j) - along_road * 1j * rng.uniform(10, 26)
    side = rng.choice([-1, 1])

    def paint(shape: np.ndarray, colour: np.ndarray, label: int | None, grain: int = 4) -> None:
        canvas.paint(
            origin + along_road * (side * shape.real + 1j * shape.imag), colour, label, grain
        )

    for x in range(-150, 150, 60):
        for y in range(-60, 180, 60):
            soil = pick(rng, SOILS)
            paint(box(x, y, x + 60, y + 60), soil, FIELD, 9)
            if rng.random() < 0.5:
                paint(repeated(box(x, y, x + 1.5, y + 60), np.arange(2, 58, 5)), soil * 0.88, None)

    xs = np.linspace(-150, 150, 60)
    waves = np.sin(xs[:, None] / [38, 15, 6] + rng.uniform(0, 7, 3)) @ [5, 2.5, 0.8]
    shore, water, sand = xs + 1j * (waves - 21), pick(rng, WATERS), pick(rng, WALLS[:1])
    for gap, colour in (0, sand), (4, water + 70), (5, water + 26), (8, water + 12), (14, water):
        sea = np.append(shore - gap * 1j, [150 - 150j, -150 - 150j])
        paint(sea, colour, WATER if gap else CLUTTER, 6)

    junction, depth = rng.uniform(22, 48), rng.uniform(100, 135)
    concrete, asphalt = pick(rng, GREYS) * 1.15, pick(rng, GREYS) * 0.75
    paint(box(-150, 15, junction - 14, depth), concrete, APRON, 5)
    paint(
        repeated(box(0, 15, 0.3, depth), np.arange(junction - 30, -150, -16)), concrete * 0.9, None
    )
    paint(
        repeated(box(-150, 0, junction - 14, 0.3), 1j * np.arange(31, depth, 16)),
        concrete * 0.9,
        None,
    )
    taxiway, yellow = rng.uniform(45, 85), pick(rng, PAINTS[-1:])
    paint(box(-150, taxiway, junction - 24, taxiway + 0.6), yellow, None)
    paint(repeated(box(0, 24, 0.6, taxiway), junction - np.arange(44, 190, 46)), yellow, None)
    for half, colour in (11.5, concrete * 1.15), (10, asphalt):
        paint(box(-150, -half, 150, half), colour, ROAD)
        paint(box(junction - half, 0, junction + half, 180), colour, ROAD)
    dash, steps = box(0, -0.3, 6, 0.3), np.arange(0, 300, 13)
    paint(repeated(dash, steps - 150), WHITE, None)
    paint(repeated(dash * 1j, junction + 1j * (steps + 14)), WHITE, None)


def _place(
    canvas: Canvas,
    rng: Generator,
    parts: Parts,
    length: float,
    ground: list[int],
    heading: np.ndarray | complex | None,
) -> Parts:
    """Move the parts to a free spot on that ground, wholly in view. Empty if none is found."""
    rows, columns = np.nonzero(np.isin(canvas.labels[::2, ::2], ground, kind="sort"))
    if not len(rows):
        return []
    centres = rng.choice(2 * (columns + 1j * rows), 96)
    turns = np.exp(2j * np.pi * rng.random(96)) if heading is None else heading * np.ones(96)
    outline = parts[0][0] * length
    rim = np.append(outline, (outline + np.roll(outline, 1)) / 2)
    probes = centres[:, None] + turns[:, None] * np.append(rim * (1 + 2 / abs(rim)), rim * 0.6)
    xs, ys = (axis.astype(int).clip(-1, SIZE) + 1 for axis in (probes.real, probes.imag))
    below = np.pad(canvas.labels, 1, constant_values=CLUTTER)[ys, xs]
    free = np.isin(below, ground, kind="sort").all(1)
    if not free.any():
        return []
    spot = free.argmax()
    return [(centres[spot] + turns[spot] * length * shape, colour) for shape, colour in parts]


def _paint_parts(canvas: Canvas, parts: Parts, shadow: complex, label: int) -> None:
    canvas.shade(parts[0][0] + shadow, 0.55)
    for shape, colour in parts:
        canvas.paint(shape, colour, label)


def _plant_trees(canvas: Canvas, rng: Generator, sun: complex) -> None:
    for x, y in rng.integers(0, SIZE, (70, 2)).tolist():
        radius = int(rng.integers(4, 9))
        around = canvas.labels[max(y - radius - 1, 0) :, max(x - radius - 1, 0) :]
        if (around[: 2 * radius + 3, : 2 * radius + 3] == FIELD).all():
            canvas.shade(complex(x, y) + radius * (CIRCLE - 0.5 * sun), 0.6)
            canvas.foliage(rng, np.array([complex(x, y)]), radius, sun, FIELD)


def _airplane(rng: Generator) -> Parts:
    body, livery = pick(rng, PAINTS[:2] * 4 + PAINTS), pick(rng, PAINTS)
    tip = rng.uniform(-0.16, -0.02) + 1j * rng.uniform(0.42, 0.48)
    nose = 0.5 + 0.015j, 0.46 + 0.055j, 0.37 + 0.08j
    engine = 0.12 + 0.17j, 0.21 + 0.17j, 0.21 + 0.27j, 0.09 + 0.27j
    wing = 0.18 + 0.08j, *engine, tip + 0.04, tip - 0.07, -0.11 + 0.08j
    tail = -0.3 + 0.07j, -0.4 + 0.21j, -0.5 + 0.21j, -0.47 + 0.04j
    engines = repeated(box(0.07, -0.04, 0.21, 0.04), np.array([-0.22j, 0.22j]))
    return [
        (mirrored(*nose, *wing, *tail), body * 0.86),
        (mirrored(*nose, -0.28 + 0.07j, -0.49 + 0.025j), body * 1.05),
        (engines, livery * 0.8),
        (mirrored(-0.24 + 0.005j, -0.48 + 0.025j), livery * 0.8),
        (mirrored(0.43, 0.4 + 0.05j, 0.37 + 0.05j, 0.39), GLASS),
    ]


def _ship(rng: Generator) -> Parts:
    beam, bridge = rng.uniform(0.13, 0.17), rng.uniform(-0.38, -0.2)
    hull = mirrored(
        0.5 + 0.02j, 0.39 + 0.62j * beam, 0.2 + 1j * beam, -0.42 + 1j * beam, -0.5 + 0.7j * beam
    )
    cargo = [box(x, -0.08, x + 0.1, 0.08) for x in np.arange(bridge + 0.2, 0.2, 0.125)]
    return [
        (hull, pick(rng, PAINTS)),
        (hull.real * 0.92 + hull.imag * 0.76j, pick(rng, WALLS + GREYS) * 0.85),
        *((container, pick(rng, PAINTS)) for container in cargo),
        (box(bridge, -0.1, bridge + 0.15, 0.1), WHITE),
        (box(bridge + 0.11, -0.08, bridge + 0.13, 0.08), GLASS),
        (bridge + 0.05 + 0.025 * CIRCLE, BLACK),
    ]


def _tank(rng: Generator) -> Parts:
    steel = pick(rng, PAINTS[:2] * 2 + WALLS)
    return [
        (0.5 * CIRCLE, steel * 1.05),
        (0.43 * CIRCLE, steel * 0.68),
        (0.39 * CIRCLE + 0.02, steel * rng.uniform(0.85, 1.05)),
        (box(0, -0.015, 0.48, 0.015), steel * 0.6),
        (0.08 * CIRCLE, steel * 0.75),
    ]


def _vehicle(rng: Generator) -> Parts:
    paint, back = pick(rng, PAINTS), rng.uniform(-0.42, -0.28)
    body = mirrored(0.5 + 0.13j, 0.42 + 0.23j, -0.45 + 0.23j, -0.5 + 0.16j)
    return [
        (body, paint),
        (mirrored(0.27 + 0.08j, 0.22 + 0.18j, back + 0.17j), GLASS),
        (box(back + 0.1, -0.14, 0.09, 0.14), paint * 1.08),
    ]


def _roof(rng: Generator) -> Parts:
    tiles, half = pick(rng, WALLS), rng.uniform(0.26, 0.4)
    return [
        (box(-0.5, -half, 0.5, half), tiles * 0.88),
        (np.array([-0.5 - half * 1j, 0.5 - half * 1j, 0.25, -0.25]), tiles * 1.08),
        (np.array([-0.5 + half * 1j, 0.5 + half * 1j, 0.25, -0.25]), tiles * 0.7),
    ]
