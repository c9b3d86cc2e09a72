"""Small datasets and models that several test files use."""

import json
import subprocess

import numpy as np
from PIL import Image

from tapetum.data.demo.datasets import generate
from tapetum.data.settings import LABELS, GeneratorSettings
from tapetum.workflow.assembly import assemble
from tapetum.workflow.profile import Profile
from tapetum.workflow.validation import validate

SQUARE = [[10, 10, 30, 10, 30, 30, 10, 30]]


def scenes(kind, train=4, val=2):
    return generate(kind, GeneratorSettings(train, val))


def tiny_trainer(kind, dataset=None, **settings):
    dataset = dataset or scenes(LABELS.get(kind, "instances"))
    model = {"kind": kind, "train_on": {"day": 1}, **settings}
    if kind == "cyclegan":
        model["night"] = "night"
    datasets = {"day": {"kind": dataset.kind}, "night": {"kind": "photos"}}
    profile = validate(Profile, {"size": "tiny", "datasets": datasets, "models": {"it": model}})
    night = scenes("photos") if kind == "cyclegan" else None
    return assemble(profile.recipe("it"), {"day": dataset}, night)


def noise(height=48, width=64, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(path, **options)
    return path


def write_coco(file, objects, categories=None, names=("a.png",), encoding="utf-8"):
    """Every picture is 64×48, and `objects` lie in the first."""
    document = {
        "images": [
            {"id": n, "file_name": name, "height": 48, "width": 64} for n, name in enumerate(names)
        ],
        "categories": [{"id": i, "name": name} for i, name in (categories or {1: "car"}).items()],
        "annotations": [
            {"id": n, "image_id": 0, "category_id": 1, "segmentation": SQUARE} | each
            for n, each in enumerate(objects)
        ],
    }
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(document, ensure_ascii=False), encoding=encoding)
    return file


def bitmap(mask):
    x1, y1, x2, y2 = mask.bounds
    whole = np.zeros(mask.size, bool)
    whole[y1:y2, x1:x2] = mask.patch()
    return whole


def run(folder, *command, succeeds=True):
    result = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result
