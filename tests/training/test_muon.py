import pytest
import torch
from support import tiny_trainer

from tapetum.training.muon import SIZE, Muon, orthogonalised


def matrices(*weights, dtype=torch.float32):
    return Muon([{"params": weights, "matrices": True}], dtype, lr=0.1, weight_decay=0)


@pytest.mark.parametrize("shape", [(48, 200), (200, 48)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("scale", [1e-8, 1e4])
def test_singular_values_go_near_one_and_their_vectors_stay(shape, dtype, scale):
    torch.manual_seed(0)
    u, _, v = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    matrix = scale * u * torch.logspace(0, -1.3, 48) @ v
    core = u.T @ orthogonalised(torch.stack([matrix, 100 * matrix]).to(dtype))[0].float() @ v.T
    assert core.diag().min() > 0.65 and core.diag().max() < 1.25
    assert (core - core.diag().diag()).abs().max() < 0.05


def test_a_kernel_steps_against_its_gradient_whatever_its_layout():
    torch.manual_seed(0)
    gradient, steps = torch.randn(40, 16, 3, 3), []
    for layout in (torch.contiguous_format, torch.channels_last):
        weights = torch.zeros_like(gradient, memory_format=layout, requires_grad=True)
        weights.grad = torch.empty_like(weights).copy_(gradient)
        matrices(weights).step()
        steps.append(weights.detach())
    assert torch.allclose(*steps)
    assert torch.cosine_similarity(steps[0].flatten(), gradient.flatten(), 0) < -0.9
    assert steps[0].square().mean().sqrt() == pytest.approx(0.1 * SIZE, rel=0.25)


def test_no_gradient_is_no_step():
    unused, flat = (torch.ones(40, 40, requires_grad=True) for _ in range(2))
    flat.grad = torch.zeros(40, 40)
    matrices(unused, flat).step()
    assert (unused == 1).all() and (flat == 1).all()


def test_an_overflow_in_float16_skips_the_whole_step(monkeypatch):
    monkeypatch.setenv("TAPETUM_PRECISION", "float16")
    trainer = tiny_trainer("htc", training={"optimizer": "muon", "warmup": 0})
    before = [weights.clone() for weights in trainer.trained]
    trainer.scaler.scale(sum(weights.sum() for weights in trainer.trained) * torch.inf).backward()
    trainer.scaler.step(trainer.optimizer)
    assert all(map(torch.equal, trainer.trained, before))


def test_other_weights_step_as_in_adamw():
    ours, theirs = (
        tiny_trainer("htc", training={"optimizer": name, "warmup": 0}) for name in ("muon", "adamw")
    )
    for trainer in (ours, theirs):
        trainer.step(0, trainer.feeder.load(0))
    a, b = (trainer.model.cascade.box_heads[0] for trainer in (ours, theirs))
    assert torch.allclose(a.logits.weight, b.logits.weight, atol=1e-6)
    assert not torch.allclose(a.hidden[0].weight, b.hidden[0].weight, atol=1e-4)
