"""One interface to timm's ResNets, Swins and their like."""

from typing import Any, Self

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models.swin_transformer import WindowAttention
from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.core.errors import UserError
from tapetum.core.tensors import constant
from tapetum.models.backbone_settings import BackboneSettings

STRIDES = (4, 8, 16, 32)
LOADING_OPTIONS = {"checkpoint_path", "pretrained_cfg", "pretrained_cfg_overlay", "cache_dir"}


class Backbone(nn.Module):
    """Maps (B, 3, H, W) to four (B, channels[l], H / stride, W / stride) feature maps."""

    def __init__(self, settings: BackboneSettings) -> None:
        super().__init__()
        self.settings = settings
        self.body = _create(settings, pretrained=False)
        info = self.body.feature_info
        self.channels: list[int] = info.channels()
        if tuple(info.reduction()) != STRIDES:
            raise UserError(f"The backbone {settings.name!r} lacks features at strides {STRIDES}.")
        norm = nn.BatchNorm2d if settings.standardise else nn.Identity
        self.norms = nn.ModuleList(norm(count, affine=False) for count in self.channels)
        self.windows: list[Any] = [m for m in self.body.modules() if isinstance(m, WindowAttention)]
        self.frozen: list[nn.Module] = []
        if settings.frozen_stages:
            last = info.module_name()[settings.frozen_stages - 1].replace(".", "_")
            self.frozen = list(self.body.values())[: list(self.body).index(last) + 1]
        for module in self.frozen:
            module.requires_grad_(False)  # gradients still pass through, to an enhancer

    def forward(self, images: Tensor) -> list[Tensor]:
        for attention in self.windows:  # a CPU has no fused backward pass for its learned bias
            attention.fused_attn = not (images.is_cpu and torch.is_grad_enabled())
        features = self.body(images)
        if self.body.output_fmt == "NHWC":
            features = [level.permute(0, 3, 1, 2) for level in features]
        return [norm(level) for norm, level in zip(self.norms, features, strict=True)]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.settings.frozen_norm:
            for module in self.body.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        return self


def load_pretrained(model: nn.Module) -> None:
    """Give timm's weights to each backbone that asks for them, downloading them if need be."""
    for module in list(model.modules()):
        if isinstance(module, Backbone) and module.settings.pretrained:
            module.body.load_state_dict(_create(module.settings, pretrained=True).state_dict())


def _create(settings: BackboneSettings, *, pretrained: bool) -> Any:
    any_size: dict[str, Any] = (
        {"strict_img_size": False} if settings.name.startswith("swin") else {}
    )
    # A model file's settings may be a stranger's, and must open no other file or address.
    options = {k: v for k, v in settings.options.items() if pretrained or k not in LOADING_OPTIONS}
    try:
        return timm.create_model(
            settings.name,
            pretrained=pretrained,
            features_only=True,
            out_indices=(-4, -3, -2, -1),
            **any_size | options,
        )
    except Exception as error:  # timm and the hub's client raise many kinds
        remedy = "the network connection, or set `pretrained: false`" if pretrained else "its name"
        raise UserError(
            f"Cannot load the backbone {settings.name!r}: {error}. Check its options and {remedy}."
        ) from error


def normalise(images: Tensor) -> Tensor:
    """Scale (B, 3, H, W) pictures in [0, 1] by ImageNet's mean and deviation."""
    statistics = constant((IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD), images.device)
    mean, deviation = statistics.view(2, 3, 1, 1)
    return (images - mean) / deviation


def pad(maps: Tensor, value: float = 0) -> Tensor:
    """Pad (..., H, W) at the right and bottom to a multiple of the largest stride."""
    height, width = maps.shape[-2:]
    return F.pad(maps, (0, -width % STRIDES[-1], 0, -height % STRIDES[-1]), value=value)
