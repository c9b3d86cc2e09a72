"""Segmentation in the dark."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tapetum.inference.predictor import Predictor

# Unless told otherwise, these libraries report usage or look for updates.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "KEDRO_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "NO_ALBUMENTATIONS_UPDATE": "1",
}.items():
    os.environ.setdefault(_name, _value)


def load(path: str | os.PathLike[str]) -> "Predictor":
    """Open a model file, or `models:/NAME@champion` in MLflow's registry, ready to `predict`."""
    from tapetum.inference.predictor import Predictor
    from tapetum.models.file import load_model

    if (uri := Path(path).as_posix()).startswith("models:/"):
        from tapetum.workflow.registry import downloaded

        with downloaded(uri) as file:
            return Predictor(load_model(file))
    return Predictor(load_model(Path(path)))
