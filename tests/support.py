"""Small datasets and models that several test files use."""

import json
import re
import subprocess
import time
from contextlib import chdir

import cv2
import numpy as np
import rasterio
import yaml
from affine import Affine
from omegaconf import OmegaConf
from PIL import Image

from tapetum.commands.pipeline import sync_profiles
from tapetum.data.demo.datasets import generate
from tapetum.data.settings import LABELS, GeneratorSettings
from tapetum.data.writing import write_dataset
from tapetum.workflow.assembly import assemble
from tapetum.workflow.profile import Profile
from tapetum.workflow.validation import merge, validate
from tapetum.workflow.workspace import write_workspace

SQUARE = [[10, 10, 30, 10, 30, 30, 10, 30]]
UTM = Affine(0.5, 0, 500_000, 0, -0.5, 5_000_000)  # its corner is at 15° E, 45.153477° N


def scenes(kind, train=4, val=2):
    return generate(kind, GeneratorSettings(train, val))


def tiny_trainer(kind, dataset=None, start=None, **settings):
    dataset = dataset or scenes(LABELS.get(kind, "instances"))
    model = {"kind": kind, "train_on": {"day": 1}, **settings}
    if kind == "cyclegan":
        model["night"] = "night"
    datasets = {"day": {"kind": dataset.kind}, "night": {"kind": "photos"}}
    profile = validate(Profile, {"size": "tiny", "datasets": datasets, "models": {"it": model}})
    night = scenes("photos") if kind == "cyclegan" else None
    return assemble(profile.recipe("it"), {"day": dataset}, night, start=start)


def first_batch(trainer):
    return trainer.feeder.load(0)[0].to(trainer.hardware.device)


def noise(height=48, width=64, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(path, **options)
    return path


def save_geotiff(path, bands, crs="EPSG:32633", transform=UTM, **options):
    """`bands` is (count, H, W)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = bands.shape
    grid = {"crs": crs, "transform": transform, "dtype": bands.dtype}
    with rasterio.open(path, "w", "GTiff", width, height, count, **grid | options) as file:
        file.write(bands)
    return path


def terrain(height, width, seed=0):
    """Ground with detail at every scale, of which overlapping photos can be cut."""
    rng = np.random.default_rng(seed)
    layers = (rng.random((2 + height // n, 2 + width // n, 3), np.float32) for n in (3, 8, 24, 64))
    return (sum(cv2.resize(layer, (width, height)) for layer in layers) * 63).astype(np.uint8)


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


def street_workspace(home, steps=20, **changes):
    """A workspace with one tiny NightFormer, whose pictures in `home/street` come in one split."""
    write_dataset(scenes("masks", train=5, val=0), home / "street")
    model = {"kind": "nightformer", "train_on": {"street": 1}, "score_on": ["street"]}
    parameters = {
        "size": "tiny",
        "stops": [0, 4],
        "datasets": {"street": {"kind": "masks"}},
        "models": {"it": model | {"training": {"steps": steps}}},
    }
    folder = home / "the team's"
    write_workspace(folder, merge(parameters, changes), {"street": home / "street"})
    with chdir(folder):
        sync_profiles()
    commit(folder)
    return folder


def edit(file, change):
    """Change a YAML file in place. Its anchors are written out first."""
    values = OmegaConf.to_container(OmegaConf.load(file))
    change(values)
    file.write_text(yaml.safe_dump(values, sort_keys=False))


def stages_run(output):
    return re.findall(r"Running stage '(?:.*:)?(.*)'", output)


def commit(folder):
    run(folder, "git", "add", "--all")
    run(folder, "git", "-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-m", "a")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


def run(folder, *command, succeeds=True):
    result = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result
