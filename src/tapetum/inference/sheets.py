"""The sample pictures that a run is judged by at a glance."""

import numpy as np
from PIL import Image

from tapetum.data.darkening import darken_pixels
from tapetum.data.dataset import Dataset
from tapetum.evaluation.audit import Audit, Suspect
from tapetum.evaluation.scorer import Scores
from tapetum.inference.drawing import CELL, brighten, draw_truth, sheet, spread
from tapetum.inference.predictor import Predictor

ROWS = 4
STOPS = 4


def prediction_sheet(predictor: Predictor, dataset: Dataset) -> Image.Image:
    """Scored pictures in good light and in the dark, and what the model makes of the dark ones."""
    enhancer = getattr(predictor.model, "enhancer", None)
    rows = []
    for sample in spread(dataset.scored, ROWS):
        pixels = sample.picture.pixels()
        if sample.reference:
            day, dark = sample.reference.pixels(), pixels
        else:
            day, dark = pixels, darken_pixels(pixels, STOPS, sample.name)
        enhanced = [Predictor(enhancer).dense_output(dark)] if enhancer else []
        rows.append([day, dark, *enhanced, np.asarray(predictor.predict(dark).draw(2 * CELL))])
    titles = ["original", "dark" if dataset.kind == "pairs" else f"{STOPS} stops darker"]
    titles += ["what the joint enhancer passes on"] * bool(enhancer)
    return sheet([*titles, "segmented" if predictor.classes else "enhanced"], rows)


def failure_sheet(predictor: Predictor, dataset: Dataset, scores: Scores) -> Image.Image:
    """The `worst` pictures of these scores, at their darkness."""
    dataset = dataset.with_classes(predictor.classes) if predictor.classes else dataset
    samples, rows = {sample.name: sample for sample in dataset.scored}, []
    for sample in (samples[each["name"]] for each in scores["worst"]):
        dark = darken_pixels(sample.picture.pixels(), scores["stops"], sample.name)
        if predictor.classes:
            truth = np.asarray(draw_truth(dataset, sample))
        else:
            truth = (sample.reference or sample.picture).pixels()
        rows.append([dark, truth, np.asarray(predictor.predict(dark).draw(2 * CELL))])
    return sheet(["as the model saw it", "the truth", "the prediction"], rows)


def teaching_sheet(labelled: Dataset, offered: int) -> Image.Image:
    samples = spread(labelled.train, ROWS)
    rows = [[each.picture.pixels(), np.asarray(draw_truth(labelled, each))] for each in samples]
    return sheet(
        [f"{len(labelled.train):,} of {offered:,} photos are trained on", "model-labelled"], rows
    )


def darkening_sheet(clear: Dataset, dark: Dataset, audit: Audit) -> Image.Image:
    """Whole pictures, then close-ups of the audit's worst cases: faded in red, invented in cyan."""
    rows = [
        _compare(before.picture.pixels(), after.picture.pixels())
        for before, after in zip(
            spread(clear.samples, ROWS), spread(dark.samples, ROWS), strict=True
        )
    ]
    rows += [_close_up(suspect, (255, 0, 0)) for suspect in audit.faded[:2]]
    rows += [_close_up(suspect, (0, 255, 255)) for suspect in audit.invented[:2]]
    return sheet(["original", "darkened", "darkened, lifted for display"], rows)


def _compare(clear: np.ndarray, dark: np.ndarray) -> list[np.ndarray]:
    return [clear.copy(), dark.copy(), brighten(dark)]


def _close_up(suspect: Suspect, colour: tuple[int, int, int]) -> list[np.ndarray]:
    x1, y1, x2, y2 = suspect.box
    row = _compare(suspect.clear.picture.pixels(), suspect.dark.picture.pixels())
    for pixels in row:
        pixels[[y1, y2 - 1], x1:x2] = pixels[y1:y2, [x1, x2 - 1]] = colour
    return [pixels[max(y1 - 24, 0) : y2 + 24, max(x1 - 48, 0) : x2 + 48] for pixels in row]
