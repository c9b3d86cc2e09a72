"""A workspace that fine-tunes an existing model."""

import json
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tapetum
from tapetum.core.errors import UserError
from tapetum.data.settings import LABELS
from tapetum.models.kinds import kind_of

if TYPE_CHECKING:
    from tapetum.models.model import Model

START = "start"  # the model's name in conf/local/sources.yml


def model_to_start_from(path: Path, options: Collection[str]) -> "Model":
    model = tapetum.load(path).model
    needed = LABELS.get(kind_of(model))
    if not needed:
        raise UserError(f"--from {path} is a {kind_of(model)}. Give an HTC or a NightFormer.")
    if needed not in options:
        raise UserError(f"--from {path} learns from {needed}. Give a dataset as --{needed}.")
    return model


def changes_for(model: "Model") -> dict[str, dict[str, Any]]:
    """The network stays as it is, and its weights take the place of timm's."""
    network = json.loads(json.dumps(asdict(model.settings))) | {"fit": None}
    for backbone in filter(None, map(network.get, ("backbone", "texture_encoder"))):
        backbone["pretrained"] = False
    return {kind_of(model): {"start": START, "network": network}}
