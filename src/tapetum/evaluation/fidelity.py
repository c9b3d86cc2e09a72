"""PSNR and SSIM of 8-bit pictures, with no rescaling to the reference's brightness."""

import math
from statistics import fmean

import cv2
import numpy as np

from tapetum.core import ranks
from tapetum.core.errors import UserError
from tapetum.data.dataset import Sample
from tapetum.evaluation.scorer import Scores, worst

WINDOW = 11


class FidelityScorer:
    """Compares with a sample's reference or, if it has none, with its undarkened picture."""

    def __init__(self) -> None:
        self.rows: list[tuple[str, float, float]] = []

    def add(self, sample: Sample, prediction: np.ndarray) -> None:
        if min(sample.size) < WINDOW:
            raise UserError(f"{sample.name} is under {WINDOW} pixels a side, too small to score.")
        reference = (sample.reference or sample.picture).pixels()
        self.rows.append((sample.name, psnr(prediction, reference), ssim(prediction, reference)))

    def pool(self) -> None:
        self.rows = ranks.joined(self.rows)

    def scores(self) -> Scores:
        _, psnrs, ssims = zip(*self.rows, strict=True)
        return {
            "psnr": fmean(psnrs),
            "ssim": fmean(ssims),
            "worst": worst(x[:2] for x in self.rows),
        }


def psnr(picture: np.ndarray, reference: np.ndarray) -> float:
    """In decibels, over all three channels. Equal pictures score 100."""
    error = cv2.norm(picture, reference, cv2.NORM_L2SQR) / picture.size / 255**2
    return -10 * math.log10(max(error, 1e-10))


def ssim(picture: np.ndarray, reference: np.ndarray) -> float:
    """The mean over channels, with a Gaussian window of σ 1.5 that stays inside the picture."""

    def local(values: np.ndarray) -> np.ndarray:
        margin = WINDOW // 2
        return cv2.GaussianBlur(values, (WINDOW, WINDOW), 1.5)[margin:-margin, margin:-margin]

    x, y = picture / np.float32(255), reference / np.float32(255)
    mean_x, mean_y = local(x), local(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    luminance = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (local(x * y) - product) + 0.03**2) / (
        local(x * x + y * y) - squares + 0.03**2
    )
    return float((luminance * structure).mean(dtype=np.float64))
