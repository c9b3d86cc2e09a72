"""The registry and promotion, on the real MLflow."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import torch
from support import scenes, tiny_trainer

import mlflow
import tapetum
from tapetum.core.errors import UserError
from tapetum.data.pack import read_pack, write_pack
from tapetum.data.pictures import Rendered
from tapetum.inference.predictor import Predictor
from tapetum.inference.scoring import evaluate
from tapetum.models.file import save_model
from tapetum.workflow.promotion import Trial, judge
from tapetum.workflow.registry import champion_of, crown, register
from tapetum.workflow.store import local_uri
from tapetum.workflow.tracking import Run

NAME, TRIAL = "team-default-enhancer", Trial("day", Path("pack"), [4], [], 0.02, "code")
NUMBERS = count()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    write_pack(flat(200), TRIAL.pack)


def flat(level):
    grey = Rendered(lambda: np.full((16, 16, 3), level, np.uint8))
    return scenes("photos", 1, 1).map(lambda sample: replace(sample, picture=grey, size=(16, 16)))


def painter(level):
    """An enhancer that answers with one grey, so its PSNR on flat pictures is known."""
    model = tiny_trainer("enhancer").model
    with torch.no_grad():
        model.network.head.weight.zero_()
        model.network.head.bias.fill_(torch.tensor(level / 255).logit())
    return model


def offer(level, classes="same"):
    model, record = painter(level), {"model": "enhancer", "kind": "enhancer", "parameters": {}}
    save_model(model, Path("m.safetensors"))
    run = Run("default", record | {"id": f"a{next(NUMBERS)}"})
    new = register(run, NAME, Path("m.safetensors"), {"kind": "enhancer", "classes": classes})
    scores = evaluate(Predictor(model), read_pack(TRIAL.pack), TRIAL.stops)
    verdict = judge(run.client, new, TRIAL, scores)
    return verdict, int(champion_of(run.client, NAME).version), (run, scores)


def test_only_a_model_that_wins_by_the_margin_is_promoted():
    assert offer(100)[:2] == ("promoted: it is the first", 1)
    assert [offer(level)[1] for level in (50, 101, 150)] == [1, 1, 4]


def test_the_champion_is_scored_again_on_new_validation_pictures():
    offer(195)  # 34 dB
    write_pack(flat(60), TRIAL.pack)
    verdict, champion, _ = offer(100)
    assert champion == 2 and "scores 16.0" in verdict and "version 1 5.5" in verdict


def test_new_classes_wait_for_a_person_and_a_rollback_stands():
    offer(100)
    assert "classes differ" in offer(190, classes="other")[0]
    _, champion, (run, scores) = offer(190)
    assert champion == 3
    crown(NAME, 1)
    judge(run.client, register(run, NAME, Path("m.safetensors"), {}), TRIAL, scores)
    assert int(champion_of(run.client, NAME).version) == 1
    assert len(run.client.search_model_versions()) == 3
    with pytest.raises(UserError, match="version 9"):
        crown(NAME, 9)


def test_real_night_decides_alone_and_otherwise_clear_and_dark_count_alike():
    levels = {"4": {"miou": 0.4}, "0": {"miou": 0.9}, "8": {"miou": 0.2}}
    scores = {"stops": 4, "miou": 0.4, "by_darkness": levels}
    assert replace(TRIAL, stops=[4, 0, 8]).merit("nightformer", scores) == pytest.approx(0.6)
    assert replace(TRIAL, stops=[]).merit("nightformer", scores) == 0.9


def test_the_champion_loads_after_the_workspace_has_moved(tmp_path, monkeypatch):
    offer(100)
    monkeypatch.chdir((tmp_path / "workspace").rename(tmp_path / "moved"))
    pixels = np.zeros((8, 8, 3), np.uint8)
    assert (tapetum.load(f"models:/{NAME}@champion").predict(pixels).pixels == 100).all()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", local_uri())
    served = mlflow.pyfunc.load_model(f"models:/{NAME}/1")
    assert [each.pixels.max() for each in served.predict(np.stack([pixels] * 2))] == [100, 100]
    assert not list(Path("mlflow").rglob("*.pkl"))
    with pytest.raises(UserError, match="Cannot fetch models:/absent@champion"):
        tapetum.load("models:/absent@champion")
