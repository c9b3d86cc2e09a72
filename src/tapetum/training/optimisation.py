"""The optimiser, and its rate as a function of the step."""

import math
from collections import defaultdict

import torch
from torch import Tensor, nn

from tapetum.models.backbone import Backbone
from tapetum.models.model import Model
from tapetum.training.muon import Muon, suits_muon
from tapetum.training.settings import TrainingSettings


def make_optimizer(
    model: Model, settings: TrainingSettings, dtype: torch.dtype
) -> torch.optim.Optimizer:
    """Each parameter group carries `peak`, its rate before the schedule."""
    factors: dict[Tensor, float] = {}
    undecayed: set[Tensor] = {p for p in model.parameters() if p.ndim < 2}
    for module in model.modules():
        if isinstance(module, Backbone):
            factors |= dict.fromkeys(module.parameters(), settings.backbone_rate)
        elif isinstance(module, Model) and module is not model:
            factors |= dict.fromkeys(module.parameters(), settings.enhancer_rate)
        elif isinstance(module, nn.Embedding):
            undecayed.add(module.weight)

    members = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            is_spared = parameter in undecayed or name.endswith("position_bias_table")
            decay = 0.0 if is_spared and settings.optimizer != "sgd" else settings.weight_decay
            is_matrix = settings.optimizer == "muon" and not is_spared and suits_muon(parameter)
            members[settings.rate * factors.get(parameter, 1), decay, is_matrix].append(parameter)
    groups = [
        {"params": parameters, "peak": peak, "weight_decay": decay, "matrices": matrices}
        for (peak, decay, matrices), parameters in members.items()
    ]
    if settings.optimizer == "sgd":
        return torch.optim.SGD(groups, settings.rate, momentum=settings.betas[0], fused=True)
    if settings.optimizer == "muon":  # unfused, so that a scaler skips all of a step that overflows
        dtype = torch.float32 if dtype == torch.float16 else dtype
        return Muon(groups, dtype, lr=settings.rate, betas=settings.betas, foreach=True)
    return torch.optim.AdamW(groups, settings.rate, settings.betas, fused=True)


def rate_factor(step: int, settings: TrainingSettings) -> float:
    """The share of the peak rate at `step`, counted from 0."""
    done = step / settings.steps
    factor = 0.1 ** sum(done >= point for point in settings.tenths)
    if done < settings.warmup:
        factor *= 0.001 + 0.999 * done / settings.warmup
    if done > settings.decay_from and settings.decay != "none":
        fallen = (done - settings.decay_from) / (1 - settings.decay_from)
        factor *= 1 - fallen if settings.decay == "linear" else (1 + math.cos(math.pi * fallen)) / 2
    return factor
