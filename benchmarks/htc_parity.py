"""Give our HTC the weights of MMDetection's, and compare the two on real pictures.

Run it in an environment with mmdet 3.3, timm, albumentations and cachetools:

    PYTHONPATH=src python benchmarks/htc_parity.py LABELS.json
"""

import argparse
import re
import sys
from pathlib import Path
from unittest.mock import patch

import mmdet
import numpy as np
import timm
import torch
from mmcv.ops import roi_align
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.structures.mask import BitmapMasks
from mmdet.utils import register_all_modules
from mmengine import Config
from mmengine.structures import InstanceData, PixelData
from torch.nn import functional as F

from tapetum.core.boxes import has_area
from tapetum.core.viewing import ViewSettings
from tapetum.data.batches import Batches, Source
from tapetum.data.crops import Cropper
from tapetum.data.reading import read_dataset
from tapetum.data.settings import AugmentationSettings
from tapetum.inference.predictor import paste
from tapetum.models.backbone import normalise
from tapetum.models.htc.model import HTC
from tapetum.models.htc.settings import HTCSettings

SIDE = 352
ROUNDING = {"proposals": 1e-3, "boxes": 1e-3, "share of mask pixels": 1e-4}
NAMES = {
    r"backbone": "backbone.body",
    r"neck\.lateral_convs\.(\d)\.conv": r"fpn.laterals.\1",
    r"neck\.fpn_convs\.(\d)\.conv": r"fpn.outputs.\1",
    r"rpn_head\.rpn_conv": "rpn.hidden",
    r"rpn_head\.rpn_cls": "rpn.logits",
    r"rpn_head\.rpn_reg": "rpn.deltas",
    r"roi_head\.bbox_head": "cascade.box_heads",
    r"shared_fcs\.(\d)": lambda match: f"hidden.{2 * int(match[1])}",
    r"fc_cls": "logits",
    r"fc_reg": "deltas",
    r"roi_head\.mask_head": "cascade.mask_heads",
    r"roi_head\.semantic_head\.conv_logits": "semantic.logits",
    r"roi_head\.semantic_head": "semantic",
    r"lateral_convs\.(\d)\.conv": r"laterals.\1.0",
    r"convs\.(\d)\.conv": lambda match: f"convs.{2 * int(match[1])}",
    r"conv_embedding\.conv": "embedding.0",
    r"conv_res\.conv": "embed.0",
    r"upsample": "predictor.0",
    r"conv_logits": "predictor.2",
}


def reference(classes):
    register_all_modules()
    file = Path(mmdet.__file__).parent / ".mim/configs/htc/htc_r50_fpn_1x_coco.py"
    config = Config.fromfile(file).model
    config.backbone.init_cfg = None
    for head in (*config.roi_head.bbox_head, *config.roi_head.mask_head):
        head.num_classes = classes
    config.roi_head.semantic_head.num_classes = classes + 1
    model = MODELS.build(config)
    model.init_weights()
    imagenet = timm.create_model("resnet50.tv_in1k", pretrained=True, num_classes=0)
    model.backbone.load_state_dict(imagenet.state_dict())
    return model


def translated(weights):
    ours = {}
    for name, value in weights.items():
        for pattern, replacement in NAMES.items():
            name = re.sub(pattern, replacement, name)
        if re.fullmatch(r"cascade\.box_heads\.\d\.hidden\.0\.weight", name):
            value = value.unflatten(1, (-1, 7, 7)).permute(0, 2, 3, 1).flatten(1)
        ours[name] = value
    return ours


def described(batch):
    """The batch's one picture, as MMDetection wants it."""
    objects, size = batch.objects, (SIDE, SIDE)
    bitmaps, pixels = np.zeros((len(objects.boxes), *size), np.uint8), objects.pixels.numpy()
    for bitmap, (x1, y1, x2, y2) in zip(bitmaps, objects.boxes.long().tolist(), strict=True):
        own, pixels = np.split(pixels, [(y2 - y1) * (x2 - x1)])
        bitmap[y1:y2, x1:x2] = own.reshape(y2 - y1, x2 - x1)
    shapes = dict.fromkeys(("img_shape", "ori_shape", "pad_shape", "batch_input_shape"), size)
    sample = DetDataSample(metainfo=shapes | {"scale_factor": (1.0, 1.0)})
    masks = BitmapMasks(bitmaps, *size)
    sample.gt_instances = InstanceData(bboxes=objects.boxes, labels=objects.labels, masks=masks)
    # It labels each cell by its corner, and we by its middle.
    sample.gt_sem_seg = PixelData(sem_seg=batch.labels.roll((-4, -4), (1, 2)))
    return sample


def nearest(ours, theirs):
    """For each of our rows, the nearest of theirs and how far it is. Near ties may swap places."""
    return torch.cdist(ours.double(), theirs.double(), p=torch.inf).min(1)


@torch.no_grad()
def prediction_gaps(ours, theirs, batch):
    images, sample = normalise(batch.images), described(batch)
    mine = ours.rpn.propose(ours.rpn(ours.fpn(ours.backbone(images)), batch.sizes), 1000)[0]
    mine = mine[has_area(mine)]
    other = theirs.rpn_head.predict(theirs.extract_feat(images), [sample])[0].bboxes
    gaps = {
        "proposal count": abs(len(mine) - len(other)),
        "proposals": nearest(mine, other)[0].max(),
    }

    mine, other = ours.predict(batch.images)[0], theirs.predict(images, [sample])[0].pred_instances
    distances, rows = nearest(
        torch.column_stack([mine.boxes, mine.labels]),
        torch.column_stack([other.bboxes, other.labels]),
    )
    wrong = lit = 0
    for chances, box, bitmap in zip(mine.masks, mine.boxes, other.masks[rows], strict=True):
        mask = paste(chances.numpy(), box.numpy(), (SIDE, SIDE))
        x1, y1, x2, y2 = mask.bounds
        whole = F.pad(torch.tensor(mask.patch()), (x1, SIDE - x2, y1, SIDE - y2))
        wrong, lit = wrong + (whole != bitmap).sum(), lit + bitmap.sum()
    return gaps | {
        "detection count": abs(len(mine.boxes) - len(other)),
        "boxes": distances.max(),
        "scores": (mine.scores - other.scores[rows]).abs().max(),
        "share of mask pixels": wrong / lit,
    }


def first_is_luckiest(shape, device):
    return torch.linspace(0.9, 0.1, shape[-1], device=device).expand(shape)


def one_sample_a_cell(masks, rois, size, scale, _, *others):
    return roi_align(masks, rois, size, scale, 1, *others)


@torch.no_grad()
def loss_gaps(ours, theirs, batch):
    """Both sample the first candidates, and read each cell of a mask target at its middle."""
    with (
        patch("torch.rand", first_is_luckiest),
        patch("torch.randperm", torch.arange),
        patch("mmdet.structures.mask.structures.roi_align", one_sample_a_cell),
    ):
        mine, other = ours(batch), theirs.loss(normalise(batch.images), [described(batch)])
    names = {
        "rpn_class": "loss_rpn_cls",
        "rpn_box": "loss_rpn_bbox",
        "semantic": "loss_semantic_seg",
    }
    for stage in range(3):
        for term, name in {"class": "cls", "box": "bbox", "mask": "mask"}.items():
            names[f"{term}_{stage + 1}"] = f"s{stage}.loss_{name}"
    return {term: abs(mine[term] - torch.tensor(other[name]).sum()) for term, name in names.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="COCO JSON")
    parser.add_argument("--pictures", type=int, default=4)
    options = parser.parse_args()
    dataset = read_dataset(options.labels, "instances")
    cropper = Cropper(AugmentationSettings((SIDE, SIDE), focus=1), ViewSettings())
    batches = Batches([Source(dataset, focus=cropper.settings.focus)], cropper, seed=0)
    torch.manual_seed(0)
    theirs = reference(len(dataset.classes))
    ours = HTC(HTCSettings(residual_masks=False, masks="last"), dataset.classes)
    ours.load_state_dict(translated(theirs.state_dict()))
    ours.eval(), theirs.eval()
    rows = []
    for turn in range(options.pictures):
        batch = batches[[turn]].to("cpu")
        rows.append(prediction_gaps(ours, theirs, batch) | loss_gaps(ours, theirs, batch))
    largest = {name: max(float(row[name]) for row in rows) for name in rows[0]}
    for name, gap in largest.items():
        print(f"{name:22} {gap:.1e}")
    if far := [name for name, gap in largest.items() if not gap <= ROUNDING.get(name, 1e-5)]:
        sys.exit(f"These differ by more than rounding: {', '.join(far)}")


if __name__ == "__main__":
    main()
