import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F
from torchvision import ops

from tapetum.core.batch import Objects
from tapetum.core.boxes import decode, encode, has_area
from tapetum.models.htc import targets
from tapetum.models.htc.anchors import Anchors
from tapetum.models.htc.cascade import DELTA_STDS, draw
from tapetum.models.htc.fpn import FPN, STRIDES
from tapetum.models.htc.roi_align import BagAlign, KernelAlign, level_of
from tapetum.models.htc.suppression import survivors, survivors_in_rounds
from tapetum.models.htc.targets import IGNORED, NEGATIVE, assign, mask_targets, sample


def random_boxes(count, reach=100, longest=60):
    corners = torch.rand(count, 2) * reach
    return torch.cat([corners, corners + 1 + torch.rand(count, 2) * longest], 1)


def objects_of(boxes, pictures=None):
    zeros = torch.zeros(len(boxes), dtype=torch.long)
    return Objects(boxes, zeros, zeros if pictures is None else pictures, zeros.bool())


def anchors(sides, sizes=((800, 800),), cross_edges=False):
    pyramid = FPN([1] * 4, 1)([torch.zeros(1, 1, side, side) for side in (200, 100, 50, 25)])
    assert [level.shape[-1] for level in pyramid] == [200, 100, 50, 25, 13]
    return Anchors(pyramid, torch.tensor(sizes), sides, cross_edges)


def owners_of(grid, objects):
    return assign(grid.overlaps, objects, grid.usable(), 0.3, 0.7)


def test_anchors_of_an_800_pixel_picture():
    assert (len(anchors([8]).boxes), len(anchors([2, 4, 8]).boxes)) == (159_882, 479_646)
    first = anchors([8]).boxes[:3]
    assert first[1].tolist() == [-16, -16, 16, 16]
    torch.testing.assert_close(first[:, 3] / first[:, 2], torch.tensor([0.5, 1, 2]))
    torch.testing.assert_close(ops.box_area(first), torch.full((3,), 1024.0))


def test_a_small_object_needs_small_anchors():
    truth = objects_of(torch.tensor([[100.0, 100, 112, 112]]))
    assert not (owners_of(anchors([8]), truth) >= 0).any()
    assert (owners_of(anchors([2, 4, 8]), truth) >= 0).any()


@pytest.mark.parametrize("cross_edges", [False, True])
def test_nearby_anchors_give_what_all_anchors_would(cross_edges, monkeypatch):
    monkeypatch.setattr(targets, "OBJECTS_AT_ONCE", 16)
    thin = torch.tensor([[10.0, 100, 159, 123], [300, 10, 345, 308]])  # at the edge of reach
    boxes = torch.cat([thin, random_boxes(20, 500), random_boxes(20, 300, 400)]).round()
    grid, pictures = anchors([4, 8], [(800, 800), (710, 750)], cross_edges), torch.arange(42) % 2
    found = owners_of(grid, objects_of(boxes, pictures).padded(50, 50))
    for picture, usable in enumerate(grid.usable()):
        ious = ops.box_iou(boxes, grid.boxes) * (pictures == picture)[:, None] * usable
        best, nearest = ious.max(0)
        expected = torch.where(best >= 0.7, nearest, torch.where(best < 0.3, NEGATIVE, IGNORED))
        for number, row in enumerate(ious):
            expected[(row == row.max()) & (row >= 0.3)] = number
        assert torch.equal(found[picture], expected.masked_fill(~usable, IGNORED))


@pytest.mark.parametrize("suppress", [survivors, survivors_in_rounds])
def test_suppression_equals_torchvisions(suppress):
    boxes = random_boxes(900, 30).view(3, 300, 4)
    boxes[1, 250:] = 0
    for kept, row in zip(suppress(boxes, 0.5), boxes, strict=True):
        expected = ops.nms(row, -torch.arange(300.0), 0.5)
        assert kept.nonzero()[:, 0].tolist() == expected[has_area(row[expected])].tolist()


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
    truth = objects_of(torch.tensor([[0.0, 0, 100, 100]]))
    drawn = [draw(stage, torch.tensor([[[0.0, 0, 100, 65]]]), truth, 2, 2) for stage in range(3)]
    assert [each.owners[each.proposed].item() for each in drawn] == [0, 0, NEGATIVE]


def test_true_boxes_join_their_own_picture_alone():
    truth = objects_of(random_boxes(3), torch.tensor([1, 1, 0])).padded(5, 5)
    drawn = draw(0, torch.zeros(2, 4, 4), truth, 4, 4)
    assert [sorted(row[row != IGNORED].tolist()) for row in drawn.owners] == [[2], [0, 1]]


def test_negatives_fill_the_sample():
    owners = torch.tensor(
        [[3] * 20 + [IGNORED] * 20 + [NEGATIVE] * 100, [5] * 10 + [IGNORED] * 130]
    )
    rows, drawn = sample(owners, 32, 8)
    assert drawn.tolist() == [[3] * 8 + [NEGATIVE] * 24, [5] * 8 + [IGNORED] * 24]
    assert torch.equal(owners[0, rows[0]], drawn[0]) and len(rows[0].unique()) == 32


@pytest.mark.parametrize("align", [BagAlign, KernelAlign])
@given(st.integers(0, 10**6), st.sampled_from([(7, 1), (14, 1), (7, 2)]))
def test_roi_align_equals_torchvisions(align, seed, shape):
    torch.manual_seed(seed)
    (side, pool), strides = shape, STRIDES[:4]
    levels = [torch.randn(2, 3, 320 // s, 512 // s, requires_grad=True) for s in strides]
    boxes = [random_boxes(3, 300, 600) - 20, random_boxes(4, 300, 100)]
    ours = align(levels, strides)(torch.cat(boxes), torch.tensor([0] * 3 + [1] * 4), side, pool)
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
    objects = Objects(corners.float(), None, None, torch.cat([p.flatten() for p in patches]))
    owners, boxes = torch.arange(12) % 2, random_boxes(12, 40)
    rois = torch.cat([owners[:, None], boxes], 1)
    expected = ops.roi_align(bitmaps, rois, 28, sampling_ratio=1, aligned=True)[:, 0] >= 0.5
    assert expected.sum() > 500
    assert torch.equal(mask_targets(objects, owners, boxes, 28), expected)
