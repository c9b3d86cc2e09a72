"""What `mlflow.pyfunc.load_model` returns. Registered models name this module, so it must stay."""

from typing import Any

import numpy as np

import tapetum
from tapetum.inference.results import Result


class Served:
    def __init__(self, path: str) -> None:
        self.predictor = tapetum.load(path)

    def predict(self, pictures: Any, params: Any = None) -> Result | list[Result]:
        """Take what `tapetum.load(…).predict` takes, or a list or an (N, H, W, 3) array of them."""
        if isinstance(pictures, list) or (isinstance(pictures, np.ndarray) and pictures.ndim == 4):
            return [self.predictor.predict(picture) for picture in pictures]
        return self.predictor.predict(pictures)


def _load_pyfunc(path: str) -> Served:
    return Served(path)
