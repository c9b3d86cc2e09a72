"""The cases on a bare GPU worker, where the peers are Mask R-CNN and Mask2Former.

Each peer runs in float32, as it ships, and under bfloat16 autocast. The faster of the two counts.
"""

import warnings
from functools import partial

import torch
import workloads
from torch.nn import functional as F
from torch.profiler import ProfilerActivity, profile

from tapetum.core.batch import Batch, RawBatch
from tapetum.core.hardware import Hardware
from tapetum.training.replay import Replay


def peer_step(model, optimizer, clip, loss):
    def step(mixed):
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=mixed):
            total = loss()
        total.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), clip)
        optimizer.step()

    return step


def mask_rcnn(raw, device):
    """The model, and a call that gives its loss on this batch."""
    from torchvision.models.detection import maskrcnn_resnet50_fpn
    from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

    batch, side = RawBatch(raw, {}).to(device), raw.images.shape[1]
    masks = torch.zeros(len(raw.objects.boxes), side, side, dtype=torch.uint8)
    for mask, (x1, y1, x2, y2) in zip(masks, raw.objects.boxes.long(), strict=True):
        mask[y1:y2, x1:x2] = 1
    truth = {
        "boxes": batch.objects.boxes,
        "labels": batch.objects.labels + 1,
        "masks": masks.to(device),
    }
    peer = maskrcnn_resnet50_fpn(weights_backbone=None, num_classes=16, min_size=side)
    # Frozen norms and a frozen first stage, as in ours, and as in its own with ImageNet weights.
    peer.backbone = resnet_fpn_backbone(backbone_name="resnet50", weights=None)
    for name, weights in peer.backbone.state_dict().items():
        if name.endswith("bn3.weight"):
            weights.zero_()  # or random weights overflow
    return peer.to(device), lambda: sum(peer(batch.images, [truth]).values())


def mask2former(raw, device):
    import transformers as hf

    swin = hf.SwinConfig(
        embed_dim=128,
        depths=[2, 2, 18, 2],
        num_heads=[4, 8, 16, 32],
        window_size=12,
        out_indices=[1, 2, 3, 4],
    )
    config = hf.Mask2FormerConfig(backbone_config=swin, num_labels=19)
    peer, batch = hf.Mask2FormerForUniversalSegmentation(config), RawBatch(raw, {}).to(device)
    classes = [labels.unique() for labels in batch.labels]
    masks = [(x == c.view(-1, 1, 1)).float() for x, c in zip(batch.labels, classes, strict=True)]
    return peer.to(device), lambda: peer(batch.images, mask_labels=masks, class_labels=classes).loss


def htc_step(objects):
    raw = workloads.rectangles(objects)
    peer, loss = mask_rcnn(raw, "cuda")
    optimizer = torch.optim.SGD(peer.parameters(), 1e-6, 0.9, weight_decay=1e-4)
    return workloads.training_step("htc", raw), peer_step(peer, optimizer, 35, loss)


def nightformer_step(count):
    raw = workloads.blocks(count)
    peer, loss = mask2former(raw, "cuda")
    optimizer = torch.optim.AdamW(peer.parameters(), 1e-6, weight_decay=0.05)
    ours = workloads.training_step("nightformer", raw, backbone=workloads.SWIN_B)
    return ours, peer_step(peer, optimizer, 0.01, loss)


def nightformer_inference():
    raw = workloads.blocks()
    images, peer = RawBatch(raw, {}).to("cuda").images, mask2former(raw, "cuda")[0].eval()
    model = workloads.build("nightformer", backbone=workloads.SWIN_B).eval().place("cuda")

    @Replay  # as in the product's Predictor, which a bare worker cannot import
    def scores(batch):
        with Hardware.detect().autocast():
            return model.predict(batch.images)

    @torch.inference_mode()
    def ours():
        return scores(Batch(images, raw.sizes)).argmax(1).byte().cpu()

    @torch.inference_mode()
    def theirs(mixed):
        with torch.autocast("cuda", torch.bfloat16, enabled=mixed):
            out = peer(images)
            masks = F.interpolate(out.masks_queries_logits, images.shape[2:], mode="bilinear")
            chances = out.class_queries_logits.softmax(2)[..., :-1]
            return torch.einsum("bqc,bqhw->bchw", chances, masks.sigmoid()).argmax(1).byte().cpu()

    return ours, theirs


CASES = {
    "htc step, 20 objects": partial(htc_step, 20),
    "htc step, 500 objects": partial(htc_step, 500),
    "nightformer step, batch 1": partial(nightformer_step, 1),
    "nightformer step, batch 4": partial(nightformer_step, 4),
    "nightformer inference": nightformer_inference,
}


def waits(call):
    """How often one call makes the host wait for the device."""
    torch.cuda.set_sync_debug_mode("warn")
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    torch.cuda.set_sync_debug_mode("default")
    return sum("called a synchronizing" in str(each.message) for each in caught)


def kernel_seconds(call, calls=3):
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        for _ in range(calls):
            call()
        torch.cuda.synchronize()
    return sum(event.self_device_time_total for event in trace.key_averages()) / calls / 1e6


def compare(names, rounds):
    rows, ours_by_name = [], {}
    for name in names:
        ours, theirs = CASES[name]()
        calls = [ours, partial(theirs, False), partial(theirs, True)]
        times = [[workloads.seconds(call, 1) for call in calls] for _ in range(rounds)]
        ours_s, *peers = map(min, zip(*times, strict=True))
        rows.append({"case": name, "ours_s": ours_s, "peer_s": min(peers)})
        rows[-1] |= {"ratio": min(peers) / ours_s, "peer_float32_s": peers[0]}
        ours_by_name[name] = ours
    for row in rows:  # last, as the profiler slows every launch after it
        ours = ours_by_name[row["case"]]
        row |= {"waits": waits(ours), "busy": kernel_seconds(ours) / row["ours_s"]}
    return rows
