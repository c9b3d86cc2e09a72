"""ONNX files in onnxruntime, against the Predictor."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from support import bitmap, scenes, tiny_trainer

from tapetum.core.errors import UserError
from tapetum.data.pictures import Stored
from tapetum.inference import export as exporting
from tapetum.inference.export import export
from tapetum.inference.predictor import Predictor

SHARED = Path(__file__).parents[3] / "shared/data"
REAL = ["vhr10/positive image set", "camvid/images/val", "lol/eval15/low"]


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setenv("TAPETUM_PRECISION", "float32")
    monkeypatch.setenv("TAPETUM_DEVICE", "cpu")


def pictures(kind):
    """A generated scene and, where they are at hand, real pictures of three sizes."""
    real = [min((SHARED / folder).iterdir()) for folder in REAL if SHARED.is_dir()]
    return [scenes(kind).val[0].picture.pixels(), *(Stored(file).pixels() for file in real)]


def exported(model, folder, **options):
    export(model, folder / "it.onnx", **options)
    assert [file.name for file in folder.iterdir()] == ["it.onnx"]
    return onnxruntime.InferenceSession(folder / "it.onnx")


def trained(kind, steps, **network):
    trainer = tiny_trainer(kind, network=network, training={"steps": steps})
    for step in range(steps):
        trainer.step(step, trainer.feeder.load(step))
    return trainer.model


def test_the_enhancer(tmp_path):
    model = trained("enhancer", 5)
    session = exported(model, tmp_path)
    for image in pictures("masks"):
        (pixels,) = session.run(["pixels"], {"image": image})
        assert abs(pixels.astype(int) - Predictor(model).predict(image).pixels).max() <= 1


def test_a_file_that_disagrees_is_not_kept(tmp_path, monkeypatch):
    other, translated = exporting.Whole(trained("enhancer", 20)), exporting._translated
    monkeypatch.setattr(exporting, "_translated", lambda _, *a, **k: translated(other, *a, **k))
    with pytest.raises(UserError, match="differ from PyTorch's"):
        export(trained("enhancer", 1), tmp_path / "it.onnx", size=(40, 56))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_nightformer_with_its_fourier_transform(tmp_path):
    model = trained("nightformer", 30, scale=0.7, metering=True, tile=1024)
    session = exported(model, tmp_path)
    assert (
        json.loads(session.get_modelmeta().custom_metadata_map["classes"])["1"]
        == model.classes[1].name
    )
    for image in pictures("masks"):
        (classes,) = session.run(["classes"], {"image": image})
        assert (classes == Predictor(model).predict(image).labels).mean() > 0.98
        assert len(np.unique(classes)) > 1


@pytest.mark.slow
def test_htc_with_its_enhancer_and_a_picture_with_no_objects(tmp_path):
    model = trained("htc", 150, scale=0.8, normalised=True, enhancer={"width": 8})
    images = [np.full((90, 70, 3), 90, np.uint8), *pictures("instances")]
    best = [max([0, *(x.score for x in r.instances)]) for r in Predictor(model).predict(images, 0)]
    least = (min(best) + max(best)) / 2  # which leaves one picture with no objects
    session, counts = exported(model, tmp_path, min_score=least), []
    for image in images:
        boxes, scores, classes, masks = session.run(None, {"image": image})
        expected = Predictor(model).predict(image, least).instances
        counts.append(len(boxes))
        assert masks.shape == (len(boxes), *image.shape[:2])
        assert len(boxes) == pytest.approx(len(expected), rel=0.2, abs=1)
        for each in expected[:1]:
            row = abs(boxes - each.box).sum(1).argmin()
            assert (classes[row], scores[row]) == (
                model.classes[each.label].id,
                pytest.approx(each.score, abs=0.02),
            )
            assert (masks[row] & bitmap(each.mask)).sum() > 0.9 * (
                masks[row] | bitmap(each.mask)
            ).sum()
    assert min(counts) == 0 < max(counts)
