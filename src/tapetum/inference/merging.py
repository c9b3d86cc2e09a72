"""Make one object of what neighbouring tiles each found of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from tapetum.data.dataset import SURE, Instance
from tapetum.data.mask import Mask
from tapetum.data.scenes import Window, shared
from tapetum.inference.tiling import Grid

SAME = 0.5  # the IoU of two finds of one object, within what both tiles see
WITHIN = 0.7  # the share of a cut piece that lies in its object, likewise
EDGE = 3  # of the model's pixels; a box that ends this near a seam was cut by it


@dataclass(eq=False)
class Piece:
    found: Instance
    tile: int
    is_cut: bool
    is_central: bool  # nearer to its own tile's middle than to any other's
    group: list["Piece"] = field(default_factory=list)


def merge(grid: Grid, found: Sequence[Sequence[Instance]]) -> list[Instance]:
    """`found` holds each tile's objects, in the scene's pixels. Returns the best first.

    Finds are paired where their tiles overlap, each with at most one of the other tile's, so that
    touching objects stay apart. One with no partner counts only if it is central, or is whole
    and sure where the other tile found nothing.
    """
    windows, columns = grid.windows(), len(grid.columns)
    pieces = [_pieces(grid, windows, tile, own) for tile, own in enumerate(found)]
    pairs = [
        pair
        for tile, (down, across) in product(range(len(windows)), ((0, 1), (1, -1), (1, 0), (1, 1)))
        if 0 <= tile % columns + across < columns
        if (other := tile + down * columns + across) < len(windows)
        for pair in _pairs(pieces[tile], pieces[other], shared(windows[tile], windows[other]))
    ]
    pairs.sort(key=lambda pair: -pair[0] * min(pair[2].found.score, pair[3].found.score))
    for iou, _, first, second in pairs:
        if iou >= SAME and not {p.tile for p in first.group} & {p.tile for p in second.group}:
            _unite(first, second)
    for _, within, piece, host in pairs:  # a bent object crosses one tile in several pieces
        is_unpaired = all(other.tile != host.tile for other in piece.group)
        is_as_sure = (
            piece.found.score >= host.found.score / 2 and host.found.score >= piece.found.score / 2
        )
        is_alike = is_as_sure and piece.found.label == host.found.label
        if within >= WITHIN and piece.is_cut and is_unpaired and is_alike:
            _unite(piece, host)

    groups = {id(piece.group): piece.group for own in pieces for piece in own}.values()
    disputed = {
        piece
        for _, within, *two in pairs
        for piece, rival in (two, two[::-1])
        if within >= SAME and rival.found.score >= piece.found.score / 2
    }

    def counts(piece: Piece) -> bool:
        is_sure = piece.found.score >= SURE and not (piece.is_cut or piece in disputed)
        return piece.is_central or is_sure

    objects = [_whole(each, windows) for each in groups if len(each) > 1 or counts(each[0])]
    return sorted(objects, key=lambda each: -each.score)


def _pieces(grid: Grid, windows: list[Window], tile: int, found: Sequence[Instance]) -> list[Piece]:
    columns, window = len(grid.columns), np.array(windows[tile], float)
    is_seam = window != (0, 0, *grid.scene.size[::-1])
    neighbours = tile - 1, tile - columns, tile + 1, tile + columns
    core = [
        (window[side] + windows[neighbour][(side + 2) % 4]) / 2 if is_seam[side] else window[side]
        for side, neighbour in enumerate(neighbours)
    ]
    boxes = np.array([each.box for each in found]).reshape(-1, 4)
    cut = (is_seam & (abs(boxes - window) < EDGE / grid.scale)).any(1)
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    central = ((middles >= core[:2]) & (middles < core[2:])).all(1)
    pieces = [Piece(each, tile, *flags) for each, *flags in zip(found, cut, central, strict=True)]
    for piece in pieces:
        piece.group = [piece]
    return pieces


def _pairs(
    firsts: list[Piece], seconds: list[Piece], both: Window | None
) -> Iterator[tuple[float, float, Piece, Piece]]:
    """For finds that meet: their IoU, the smaller's share within, and the two."""
    if not both:
        return
    ours, theirs = (
        [
            (piece, part, piece.found.mask.patch(part))
            for piece in pieces
            if (part := shared(piece.found.mask.bounds, both))
        ]
        for pieces in (firsts, seconds)
    )
    boxes = np.array([part for _, part, _ in theirs]).reshape(-1, 4)
    labels = np.array([piece.found.label for piece, _, _ in theirs])
    are_sure = np.array([piece.found.score >= SURE for piece, _, _ in theirs], bool)
    for first, part, patch in ours:
        may_pair = (labels == first.found.label) | (are_sure & (first.found.score >= SURE))
        meets = (boxes[:, :2] < part[2:]).all(1) & (boxes[:, 2:] > part[:2]).all(1)
        for second, place, other in (theirs[n] for n in np.flatnonzero(meets & may_pair)):
            meeting = shared(part, place)
            assert meeting
            if common := np.count_nonzero(_cut(patch, part, meeting) & _cut(other, place, meeting)):
                areas = np.count_nonzero(patch), np.count_nonzero(other)
                smaller, larger = (first, second) if areas[0] <= areas[1] else (second, first)
                yield common / (sum(areas) - common), common / min(areas), smaller, larger


def _cut(patch: np.ndarray, place: Window, part: Window) -> np.ndarray:
    return patch[part[1] - place[1] : part[3] - place[1], part[0] - place[0] : part[2] - place[0]]


def _unite(first: Piece, second: Piece) -> None:
    if first.group is not second.group:
        first.group.extend(second.group)
        for piece in second.group:
            piece.group = first.group


def _whole(group: list[Piece], windows: list[Window]) -> Instance:
    """The find of a tile that saw all of the object or, if none did, the pieces joined."""
    boxes = np.array([piece.found.box for piece in group])
    box = (*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist())
    whole = [
        piece
        for piece in group
        if not piece.is_cut and np.all(np.subtract(box, windows[piece.tile]) * (1, 1, -1, -1) > -1)
    ]
    if whole or len(group) == 1:
        return max(whole or group, key=lambda piece: piece.found.score).found
    found = sorted((piece.found for piece in group), key=lambda x: -x.score * x.mask.area)
    score = np.average([each.score for each in found], weights=[each.mask.area for each in found])
    return replace(found[0], mask=Mask.union([x.mask for x in found]), box=box, score=float(score))
