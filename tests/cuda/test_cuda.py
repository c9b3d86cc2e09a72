"""The CUDA path against the CPU's. These skip where there is no GPU."""

from dataclasses import replace

import pytest
import torch
from support import first_batch, noise, scenes, tiny_trainer

from tapetum.core.camera import darken_randomly
from tapetum.inference.predictor import Predictor
from tapetum.inference.scoring import evaluate
from tapetum.models.kinds import CLASS_NAMES

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
CLEAR = {"camera": 0}


@pytest.fixture(autouse=True)
def on_the_gpu(monkeypatch):
    monkeypatch.setenv("TAPETUM_DEVICE", "cuda")
    monkeypatch.setenv("TAPETUM_WORKERS", "2")


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setenv("TAPETUM_PRECISION", "float32")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def steps(trainer, count):
    return [trainer.step(n, trainer.feeder.load(n)) for n in range(count)]


@pytest.mark.parametrize("kind", CLASS_NAMES)
def test_losses_and_gradients_equal_the_cpus(kind, exact, monkeypatch):
    steady = {"cycle_weight": 0, "identity_weight": 1}  # a new cycle's error is all rounding
    trainer = tiny_trainer(kind, augmentation=CLEAR, network=steady if kind == "cyclegan" else {})
    rand = torch.rand
    monkeypatch.setattr(torch, "rand", lambda *size, device=None: rand(*size).to(device))
    batch, results = first_batch(trainer), []
    start = {name: value.clone() for name, value in trainer.model.state_dict().items()}
    for device in ("cuda", "cpu"):
        model = trainer.model.place(device)
        model.load_state_dict(start)
        torch.manual_seed(0)
        losses = model(batch.map(lambda tensor, device=device: tensor.to(device)))
        gradients = torch.autograd.grad(sum(losses.values()), trainer.trained)
        results.append((losses, torch.cat([each.flatten().cpu() for each in gradients])))
    (losses, gradient), (expected, expected_gradient) = results
    torch.testing.assert_close(losses, expected, rtol=2e-3, atol=1e-4, check_device=False)
    assert (gradient - expected_gradient).norm() < 0.03 * expected_gradient.norm()


@pytest.mark.parametrize("kind", ["htc", "enhancer"])
def test_a_replayed_step_equals_a_plain_one(kind, exact):
    still = {"optimizer": "sgd", "rate": 1e-6}
    replayed, plain = (tiny_trainer(kind, training=still) for _ in range(2))
    plain.learn._has_room = lambda: False
    torch.testing.assert_close(steps(replayed, 5), steps(plain, 5), rtol=0.02, atol=1e-3)
    assert replayed.learn.graphs and not plain.learn.graphs


@pytest.mark.parametrize("kind", ["htc", "enhancer", "cyclegan"])
def test_a_step_never_waits_for_the_device(kind):
    trainer = tiny_trainer(kind)
    steps(trainer, 8)
    parts = [part.pin_memory() for part in trainer.feeder.load(0)]
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = trainer.step(8, parts)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(loss.isfinite() for loss in losses.values())


@pytest.mark.parametrize("kind", ["cyclegan", "enhancer", "nightformer"])
def test_a_replayed_prediction_equals_a_first_one(kind):
    model, pictures = tiny_trainer(kind).model, [noise(seed=seed) for seed in range(4)]
    predictor = Predictor(model)
    for pixels in pictures:
        found, expected = (each.dense_output(pixels) for each in (predictor, Predictor(model)))
        assert (found == expected).all()
    assert predictor.dense.graphs


def test_the_camera_is_as_dark_and_as_noisy():
    grey = torch.full((3, 300, 300), 0.5)
    for seed in range(4):
        cpu, gpu = (
            darken_randomly(x, 3, torch.Generator().manual_seed(seed)) for x in (grey, grey.cuda())
        )
        torch.testing.assert_close(
            torch.std_mean(gpu.cpu()), torch.std_mean(cpu), rtol=0.02, atol=0
        )


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_htc_fits_a_few_pictures(precision, tmp_path, monkeypatch):
    monkeypatch.setenv("TAPETUM_PRECISION", precision)
    dataset = scenes("instances", train=2, val=0)
    still = {"crop": None, "zoom": [1, 1], "focus": 0, "symmetry": "none", "jitter": 0, "camera": 0}
    trainer = tiny_trainer("htc", dataset, augmentation=still, training={"steps": 250, "batch": 2})
    trainer.fit(tmp_path / "checkpoint.pt", len)
    assert evaluate(Predictor(trainer.model), dataset)["mask_ap50"] > 0.9


@pytest.mark.parametrize("kind", CLASS_NAMES)
def test_a_run_goes_on_from_its_checkpoint(kind, tmp_path):
    first, second = (tiny_trainer(kind, training={"steps": 4}) for _ in range(2))
    curve = first.fit(tmp_path / "checkpoint.pt", len)
    second.settings = replace(second.settings, steps=8)
    longer = second.fit(tmp_path / "checkpoint.pt", len)
    assert longer[:4] == curve and len(longer) == 8


def test_a_batch_that_does_not_fit_is_taken_in_parts():
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + 2**30
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        large = {"augmentation": {"crop": [1024, 1024]}, "training": {"batch": 32}}
        trainer = tiny_trainer("nightformer", **large)
        assert 1 < trainer.feeder.parts < 32
        assert all(loss.isfinite() for loss in steps(trainer, 2)[1].values())
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
