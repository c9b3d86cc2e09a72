"""What `mlflow.pyfunc.load_model` returns. Registered models name this module, so it must stay."""

from typing import Any

import tapetum
from tapetum.inference.results import Result


class Served:
    def __init__(self, path: str) -> None:
        self.predictor = tapetum.load(path)

    def predict(self, pictures: Any, params: Any = None) -> Result | list[Result]:
        """Take what `tapetum.load(…).predict` takes."""
        return self.predictor.predict(pictures)


def _load_pyfunc(path: str) -> Served:
    return Served(path)
