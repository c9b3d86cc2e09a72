"""The model file: safetensors, with all that rebuilds the model in its metadata."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.core.files import replacing
from tapetum.models.kinds import kind_of, model_class, settings_class
from tapetum.models.model import Model

FORMAT = 1


def save_model(model: Model, path: Path) -> None:
    # One key, as safetensors orders several at random, and equal models should be equal files.
    header = {
        "format": FORMAT,
        "kind": kind_of(model),
        "settings": asdict(model.settings),
        "classes": [category._asdict() for category in model.classes],
    }
    weights = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
    with replacing(path) as draft:
        draft.write_bytes(save(weights, {"tapetum": json.dumps(header)}))


def load_model(path: Path) -> Model:
    """Rebuild a model on the CPU, ready to predict, with no download."""
    if not path.is_file():
        raise UserError(f"There is no model file {path}. Give a .safetensors file from training.")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["tapetum"])
        if header["format"] > FORMAT:
            raise UserError(f"{path} comes from a newer Tapetum. Upgrade to open it.")
        settings = settings_class(header["kind"]).from_dict(header["settings"])
        model = model_class(header["kind"])(settings, [Category(**c) for c in header["classes"]])
        model.load_state_dict(load_file(path))
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"{path} is damaged, or is not a Tapetum model. Copy it again, or retrain it."
        ) from error
    return model.eval()
