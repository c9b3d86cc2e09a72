"""Pictures for people: overlays that are legible in the dark, and sheets of them."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from tapetum.core.classes import IGNORE, Category
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.scenes import Scene, Size

CELL = 384  # the width of a picture on a sheet
LINE = 16  # the height of a line of text
MOST_SIDE = 4096  # of an overlay

LUMA = 0.299, 0.587, 0.114
PALETTE = np.array(
    [colorsys.hsv_to_rgb(n * 0.618 % 1, (0.9, 0.6)[n // 4 % 2], 255) for n in range(256)], np.uint8
)
PALETTE[IGNORE] = 0


def brighten(pixels: np.ndarray) -> np.ndarray:
    """Lift a dark picture for display. A bright one is left as it is, and so is blank margin."""
    mean = pixels.sum() / max(np.count_nonzero(pixels), pixels.size / 4)
    gain, levels = np.clip(110 / (mean + 1), 1, 40), np.arange(256)
    curve = gain * levels / (1 + (gain - 1) * levels / 255)  # highlights roll off to white
    return cv2.LUT(pixels, curve.round().astype(np.uint8))


def draw_objects(
    scene: Scene, instances: Sequence[Instance], classes: Sequence[Category], side: int = MOST_SIDE
) -> Image.Image:
    canvas = brighten(scene.overview(side))
    zoom = np.divide(canvas.shape[:2], scene.size)[::-1]
    pen = np.ones((3 + 2 * (max(canvas.shape) // 1500),) * 2)
    for instance in reversed([each for each in instances if each.mask.area]):
        corners = np.reshape(instance.mask.bounds, (2, 2)) * zoom
        (x1, y1), (x2, y2) = np.floor(corners[0]).astype(int), np.ceil(corners[1]).astype(int)
        view, colour = canvas[y1:y2, x1:x2], PALETTE[instance.label]
        patch = _nearest(instance.mask.patch().astype(np.uint8), view.shape[:2])
        view[patch > 0] = 0.65 * view[patch > 0] + 0.35 * colour
        view[patch > cv2.erode(patch, pen, borderValue=0)] = colour
    return _with_legend(canvas, sorted({instance.label for instance in instances}), classes)


def draw_labels(
    scene: Scene, labels: np.ndarray, classes: Sequence[Category], side: int = MOST_SIDE
) -> Image.Image:
    """`labels` may be of any size."""
    canvas = brighten(scene.overview(side))
    labels = _nearest(labels, canvas.shape[:2])
    canvas = cv2.addWeighted(canvas, 0.55, PALETTE.take(labels, 0), 0.45, 0)
    present = np.bincount(labels.ravel())[:IGNORE].nonzero()[0]
    return _with_legend(canvas, present.tolist(), classes)


def draw_truth(dataset: Dataset, sample: Sample, side: int = 2 * CELL) -> Image.Image:
    scene = sample.picture.open()
    if sample.class_map:
        return draw_labels(scene, dataset.labels(sample.class_map.values()), dataset.classes, side)
    return draw_objects(scene, sample.instances, dataset.classes, side)


def label_sheet(dataset: Dataset) -> Image.Image:
    """A few pictures of each split, with their labels drawn."""
    splits = {"training": dataset.train, "validation": dataset.val}
    columns = [
        (title, spread([s for s in samples if s.instances] or samples, 8)[half::2])
        for title, samples in splits.items()
        for half in range(min(2, len(samples)))
    ]
    count = max(len(samples) for _, samples in columns)
    rows = [
        [draw_truth(dataset, s[n]) if n < len(s) else None for _, s in columns]
        for n in range(count)
    ]
    return sheet([title for title, _ in columns], rows)


def spread(samples: Sequence[Sample], count: int) -> Sequence[Sample]:
    return samples[:: max(1, len(samples) // count)][:count]


def sheet(
    titles: Sequence[str], rows: Sequence[Sequence[np.ndarray | Image.Image | None]]
) -> Image.Image:
    """A table of pictures, with a title over each column."""
    cells = [[None if cell is None else _fitted(cell) for cell in row] for row in rows]
    heights = [max(cell.height for cell in row if cell) for row in cells]
    page = Image.new("RGB", ((CELL + 2) * len(titles) - 2, LINE + 2 + sum(heights) + 2 * len(rows)))
    for column, title in enumerate(titles):
        ImageDraw.Draw(page).text(((CELL + 2) * column + 4, 1), title, "white", font_size=LINE - 3)
        top = LINE + 2
        for row, height in zip(cells, heights, strict=True):
            if cell := row[column]:
                page.paste(cell, ((CELL + 2) * column, top))
            top += height + 2
    return page


def _fitted(cell: np.ndarray | Image.Image) -> Image.Image:
    image = Image.fromarray(np.asarray(cell))
    zoom = min(CELL / image.width, 1.5 * CELL / image.height)
    return image.resize((max(1, round(zoom * image.width)), max(1, round(zoom * image.height))))


def _nearest(labels: np.ndarray, size: Size) -> np.ndarray:
    return cv2.resize(labels, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _with_legend(canvas: np.ndarray, labels: list[int], classes: Sequence[Category]) -> Image.Image:
    image = Image.fromarray(canvas)
    pen, size = ImageDraw.Draw(image), max(9, image.width // 45)
    x = y = 0.0
    for label in labels:
        text = f" {' '.join(classes[label].name.split())} "
        width = pen.textlength(text, font_size=size)
        if x and x + width > image.width:
            x, y = 0, y + 1.25 * size
        pen.rectangle((x, y, x + width, y + 1.25 * size), tuple(PALETTE[label]))
        pen.text((x, y), text, "black" if PALETTE[label] @ LUMA > 120 else "white", font_size=size)
        x += width
    return image
