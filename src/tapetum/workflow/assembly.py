"""Put a recipe and its datasets together, ready to train."""

from collections.abc import Mapping

import torch

from tapetum.core.errors import UserError, some
from tapetum.core.hardware import Hardware
from tapetum.data.batches import Batches, Source
from tapetum.data.crops import Cropper
from tapetum.data.dataset import Dataset, all_classes
from tapetum.data.settings import LABELS
from tapetum.models.adapting import start_from, with_norms_of
from tapetum.models.backbone import load_pretrained
from tapetum.models.kinds import model_class
from tapetum.models.model import Model
from tapetum.training.loop import Trainer
from tapetum.workflow.recipe import Recipe


def assemble(
    recipe: Recipe,
    datasets: Mapping[str, Dataset],
    night: Dataset | None = None,
    enhancer: Model | None = None,
    start: Model | None = None,
) -> Trainer:
    """A darkener takes `night` photos. A model may `start` from another, or take an `enhancer`."""
    classes = all_classes(datasets[name] for name in recipe.train_on if recipe.kind in LABELS)
    if classes:
        datasets = {name: datasets[name].with_classes(classes) for name in recipe.train_on}
    sources = [
        Source(datasets[name], weight, recipe.augmentation.focus)
        for name, weight in recipe.train_on.items()
        if datasets[name].train or not datasets[name].darkened  # a teacher may label nothing
    ]
    if not sources:
        raise UserError(f"{some(list(recipe.train_on))}: nothing to train on. Add to `train_on`.")
    cropper = Cropper(recipe.augmentation, recipe.network if classes else None)
    batches = Batches(
        sources,
        cropper,
        recipe.training.seed,
        night=Source(night) if night else None,
        histograms=recipe.kind == "enhancer",
    )

    torch.manual_seed(recipe.training.seed)
    model = model_class(recipe.kind)(with_norms_of(start, recipe.network), classes)
    load_pretrained(model)
    if start:
        start_from(model, start)
    if enhancer:
        model.get_submodule("enhancer").load_state_dict(enhancer.state_dict())
    return Trainer(model, batches, recipe.training, Hardware.detect())
