import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F
from torchvision import ops

from tapetum.core.batch import Objects
from tapetum.core.boxes import decode, encode
from tapetum.models.htc import targets
from tapetum.models.htc.cascade import DELTA_STDS, IOUS
from tapetum.models.htc.fpn import FPN, STRIDES
from tapetum.models.htc.roi_align import RoIAlign, level_of
from tapetum.models.htc.rpn import anchor_grid
from tapetum.models.htc.targets import IGNORED, NEGATIVE, assign, mask_targets, sample


def random_boxes(count, reach=100, longest=60):
    corners = torch.rand(count, 2) * reach
    return torch.cat([corners, corners + 1 + torch.rand(count, 2) * longest], 1)


def anchors(sides):
    pyramid = FPN([1] * 4, 1)([torch.zeros(1, 1, side, side) for side in (200, 100, 50, 25)])
    assert [level.shape[-1] for level in pyramid] == [200, 100, 50, 25, 13]
    return torch.cat([anchor_grid(x, s, sides) for x, s in zip(pyramid, STRIDES, strict=True)])


def test_anchors_of_an_800_pixel_picture():
    assert (len(anchors([8])), len(anchors([2, 4, 8]))) == (159_882, 479_646)
    first = anchors([8])[:3]
    assert first[1].tolist() == [-16, -16, 16, 16]
    torch.testing.assert_close(first[:, 3] / first[:, 2], torch.tensor([0.5, 1, 2]))
    torch.testing.assert_close(ops.box_area(first), torch.full((3,), 1024.0))


def test_a_small_object_needs_small_anchors():
    truth = torch.tensor([[100.0, 100, 112, 112]])
    assert not (assign(anchors([8]), truth, 0.3, 0.7) >= 0).any()
    assert (assign(anchors([2, 4, 8]), truth, 0.3, 0.7) >= 0).any()


def test_deltas():
    deltas = encode(torch.tensor([[0.0, 0, 10, 10]]), torch.tensor([[1.0, 0, 11, 20]]))
    assert (deltas[0] / torch.tensor(DELTA_STDS[0])).tolist() == pytest.approx(
        [1, 5, 0, 3.466], abs=1e-3
    )
    start, goal = random_boxes(50), random_boxes(50)
    torch.testing.assert_close(decode(start, encode(start, goal)), goal, atol=1e-3, rtol=0)


def test_larger_boxes_read_coarser_levels():
    boxes = torch.tensor([[0.0, 0, side, side] for side in (111, 112, 224, 448, 2000)])
    assert level_of(boxes, 4).tolist() == [0, 1, 2, 3, 3]


def test_each_stage_is_pickier():
    truth, candidate = torch.tensor([[0.0, 0, 100, 100]]), torch.tensor([[0.0, 0, 100, 65]])
    assert [assign(candidate, truth, iou, iou).item() for iou in IOUS] == [0, 0, NEGATIVE]


def test_a_true_box_rescues_only_its_best_candidate():
    candidates = torch.tensor([[0.0, 0, 100, height] for height in (50, 40, 20)])
    owners = assign(candidates, torch.tensor([[0.0, 0, 100, 100]]), 0.3, 0.7)
    assert owners.tolist() == [0, IGNORED, NEGATIVE]


def test_assigning_in_chunks_changes_nothing(monkeypatch):
    candidates, truth = random_boxes(500), random_boxes(40)
    whole = assign(candidates, truth, 0.3, 0.7)
    monkeypatch.setattr(targets, "IOUS_AT_ONCE", 1500)
    assert torch.equal(assign(candidates, truth, 0.3, 0.7), whole)


def test_negatives_fill_the_sample():
    owners = torch.tensor([3] * 20 + [IGNORED] * 20 + [NEGATIVE] * 100)
    rows, positives = sample(owners, 32, 8)
    assert owners[rows].tolist() == [3] * 8 + [NEGATIVE] * 24
    assert positives.tolist() == [3] * 8 and len(rows.unique()) == 32


@given(st.integers(0, 10**6), st.sampled_from([(7, 1), (14, 1), (7, 2)]))
def test_roi_align_equals_torchvisions(seed, shape):
    torch.manual_seed(seed)
    (side, pool), strides = shape, STRIDES[:4]
    levels = [torch.randn(2, 3, 320 // s, 512 // s, requires_grad=True) for s in strides]
    boxes = [random_boxes(3, 300, 600) - 20, random_boxes(4, 300, 100)]
    ours = RoIAlign(levels, strides)(boxes, side, pool)
    at_each = [
        ops.roi_align(level, boxes, side * pool, 1 / stride, aligned=True)
        for level, stride in zip(levels, strides, strict=True)
    ]
    theirs = F.avg_pool2d(torch.stack(at_each)[level_of(torch.cat(boxes), 4), range(7)], pool)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    weights = torch.randn_like(theirs)
    gradients = [torch.autograd.grad((each * weights).sum(), levels) for each in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=0)


def test_mask_targets_equal_roi_align_of_the_whole_bitmaps():
    corners = torch.tensor([[20, 30, 60, 50], [40, 10, 50, 90]])
    patches = [torch.rand(y2 - y1, x2 - x1) > 0.5 for x1, y1, x2, y2 in corners]
    bitmaps = torch.zeros(2, 1, 200, 200)
    for whole, patch, (x1, y1, x2, y2) in zip(bitmaps, patches, corners, strict=True):
        whole[0, y1:y2, x1:x2] = patch
    objects = Objects(corners.float(), torch.zeros(2), torch.cat([p.flatten() for p in patches]))
    owners, boxes = torch.arange(12) % 2, random_boxes(12, 40)
    rois = torch.cat([owners[:, None], boxes], 1)
    expected = ops.roi_align(bitmaps, rois, 28, sampling_ratio=1, aligned=True)[:, 0] >= 0.5
    assert expected.sum() > 500
    assert torch.equal(mask_targets(objects, owners, boxes, 28), expected)
