"""Pictures for people: overlays that are legible in the dark, and sheets of them."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from tapetum.inference.results import Instances, Relit, Result

CELL = 384  # the width of a picture on a sheet
LINE = 16  # the height of a line of text

PALETTE = np.array(
    [colorsys.hsv_to_rgb(n * 0.618 % 1, (0.9, 0.6)[n // 4 % 2], 255) for n in range(256)], np.uint8
)


def brighten(pixels: np.ndarray) -> np.ndarray:
    """Lift a dark picture for display. A bright one is left as it is."""
    gain, levels = np.clip(110 / (pixels.mean() + 1), 1, 40), np.arange(256)
    curve = gain * levels / (1 + (gain - 1) * levels / 255)  # highlights roll off to white
    return curve.round().astype(np.uint8)[pixels]


def overlay(pixels: np.ndarray, result: Result) -> Image.Image:
    """Draw a result over its picture, with a legend. A relit picture is its own overlay."""
    if isinstance(result, Relit):
        return Image.fromarray(result.pixels)
    canvas = brighten(pixels)
    if isinstance(result, Instances):
        labels = sorted({instance.label for instance in result.instances})
        for instance in reversed(result.instances):
            x1, y1, x2, y2 = instance.mask.bounds
            view, patch, colour = (
                canvas[y1:y2, x1:x2],
                instance.mask.patch(),
                PALETTE[instance.label],
            )
            view[patch] = 0.65 * view[patch] + 0.35 * colour
            inner = cv2.erode(patch.astype(np.uint8), np.ones((3, 3)), borderValue=0)
            view[patch > inner] = colour
    else:
        labels = np.unique(result.labels).tolist()
        canvas = canvas // 2 + PALETTE[result.labels] // 2
    return _with_legend(canvas, {result.classes[label].name: PALETTE[label] for label in labels})


def _with_legend(canvas: np.ndarray, colours: dict[str, np.ndarray]) -> Image.Image:
    image = Image.fromarray(canvas)
    pen, size = ImageDraw.Draw(image), max(9, image.width // 60)
    x = y = 0.0
    for name, colour in colours.items():
        width = pen.textlength(f" {name} ", font_size=size)
        if x and x + width > image.width:
            x, y = 0, y + size + 3
        pen.rectangle((x, y, x + width, y + size + 2), tuple(colour))
        pen.text((x, y), f" {name} ", "black", font_size=size)
        x += width
    return image


def sheet(titles: Sequence[str], rows: Sequence[Sequence[np.ndarray | Image.Image]]) -> Image.Image:
    """A table of pictures, with a title over each column."""
    images = [[Image.fromarray(np.asarray(cell)) for cell in row] for row in rows]
    heights = [max(1, min(2 * CELL, CELL * row[0].height // row[0].width)) for row in images]
    page = Image.new("RGB", ((CELL + 2) * len(titles) - 2, LINE + 2 + sum(heights) + 2 * len(rows)))
    for column, title in enumerate(titles):
        ImageDraw.Draw(page).text(((CELL + 2) * column + 4, 1), title, "white", font_size=LINE - 3)
        top = LINE + 2
        for row, height in zip(images, heights, strict=True):
            page.paste(row[column].resize((CELL, height)), ((CELL + 2) * column, top))
            top += height + 2
    return page
