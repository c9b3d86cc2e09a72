"""What a training step would ask of a GPU, counted on a machine that has none.

    python benchmarks/counts.py

An operator is about one kernel launch, and a wait is a read of a tensor's values by the host.
Both are counted over the forward and backward pass, with our code made to take its GPU branches.
"""

from collections import Counter
from unittest.mock import patch

import gpu_cases
import torch
import workloads
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from tapetum.core.batch import RawBatch
from tapetum.models.backbone_settings import BackboneSettings
from tapetum.models.enhancer.settings import EnhancerSettings

WAITING = {"_local_scalar_dense", "nonzero", "_unique2", "masked_select", "nms", "equal"}
WITH_ENHANCER, SWIN_B = {"enhancer": EnhancerSettings()}, {"backbone": workloads.SWIN_B}
RESNET_101 = {"backbone": BackboneSettings("resnet101", False)}


class Operators(TorchDispatchMode):
    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name = function.overloadpacket.__name__
        by_mask = name.startswith("index") and isinstance(args[1], list | tuple)
        by_mask = by_mask and any(each is not None and each.dtype == torch.bool for each in args[1])
        self.counts["waits"] += name in WAITING or by_mask
        self.counts["operators"] += not (function.is_view or "empty" in name or "view" in name)
        return function(*args, **(kwargs or {}))


class Copies(TorchFunctionMode):
    """A copy to the host, which on a CPU reaches no operator."""

    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.counts["waits"] += function in {torch.Tensor.cpu, torch.Tensor.tolist}
        return function(*args, **(kwargs or {}))


def counted(loss):
    counts = Counter()
    with Operators(counts), Copies(counts):
        loss().backward()
    return f"{counts['operators']:6,} operators, {counts['waits']:3} waits"


def ours(kind, raw, **settings):
    model, batch = workloads.build(kind, **settings), RawBatch(raw, {}).to("cpu")
    with patch.object(torch.Tensor, "is_cpu", False, create=True):
        return counted(lambda: sum(model(batch).values()))


def teraflops(kind, raw, **settings):
    """Of the matrix products and convolutions, for one picture."""
    model = workloads.build(kind, **settings).to("meta")
    batch = RawBatch(raw, {}).to("meta")
    with FlopCounterMode(display=False) as counter, patch("torch.autocast"):
        if kind == "nightformer":  # whose matcher needs values
            states, embedding = model.encode(batch.images)
            sum(x.sum() for each in states for x in model.heads(each, embedding)).backward()
        else:
            sum(model(batch).values()).backward()
    return f"{counter.get_total_flops() / 1e12:.4g} TFLOP"


def main():
    for count in (20, 500):  # the counts do not depend on a picture's size
        raw = workloads.rectangles(count, 256)
        print(f"HTC, {count} objects:", ours("htc", raw, mask_positives=8, samples=128))
        print(f"Mask R-CNN, {count} objects:", counted(gpu_cases.mask_rcnn(raw, "cpu")[1]))
    raw = workloads.blocks(2, (128, 256))
    print("NightFormer, batch 2:", ours("nightformer", raw, **SWIN_B))
    print("Mask2Former, batch 2:", counted(gpu_cases.mask2former(raw, "cpu")[1]))

    print("HTC at 800:", teraflops("htc", workloads.rectangles(20)))
    print("with the enhancer:", teraflops("htc", workloads.rectangles(20), **WITH_ENHANCER))
    print("CycleGAN at 600:", teraflops("cyclegan", workloads.day_and_night(600)))
    print("NightFormer, ResNet-101:", teraflops("nightformer", workloads.blocks(), **RESNET_101))
    print("NightFormer, Swin-B:", teraflops("nightformer", workloads.blocks(), **SWIN_B))


if __name__ == "__main__":
    main()
