"""iSAID's labels (Zamir et al., 2019) on DOTA's scenes (Xia et al., 2018), cut as by its devkit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from scipy.ndimage import find_objects

from tapetum.core.classes import Category
from tapetum.core.errors import UserError, some
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.folders import split_of
from tapetum.data.mask import Mask
from tapetum.data.parallel import in_parallel
from tapetum.data.pictures import Stored
from tapetum.data.public.catalogue import Files, claim
from tapetum.data.vocabularies import ISAID_COLOURS

TILE, STRIDE = 800, 600
LEAST_CODE, LEAST_PIXELS = 1000, 11
SKIPPED = {"P1527", "P1530"}
LABEL_OF = {
    r + 256 * g + 65536 * b: label for label, (r, g, b) in enumerate(ISAID_COLOURS.values())
}
PICTURE, CODES, CLASSES = "", "_instance_id_RGB", "_instance_color_RGB"


@dataclass
class SceneFiles:
    name: str = ""
    split: str | None = None
    files: dict[str, Path] = field(default_factory=dict)


def find_scenes(files: Files) -> list[SceneFiles]:
    """The labelled scenes of both splits."""
    scenes: dict[str, SceneFiles] = defaultdict(SceneFiles)
    for key, path in files.items():
        if match := re.search(rf"/(P\d+)({CODES}|{CLASSES}|)\.png$", key):
            scene = scenes[match[1]]
            scene.name = match[1]
            claim(scene.files, match[2], path)
            scene.split = scene.split or split_of(PurePosixPath(key).parent)
    labelled = [scene for _, scene in sorted(scenes.items()) if scene.split != "test"]
    for part in (PICTURE, CODES, CLASSES):
        if missing := [f"{scene.name}{part}.png" for scene in labelled if part not in scene.files]:
            raise UserError(f"iSAID lacks {some(missing)}. List their folder or archive too.")
    if unsorted := [scene.name for scene in labelled if not scene.split]:
        raise UserError(f"Put iSAID's scenes {some(unsorted)} in a folder named train or val.")
    return labelled


def cut_scenes(scenes: list[SceneFiles], work: Path) -> Dataset:
    """Tiles are written to `work`, and memory holds one scene for each thread."""
    scenes = [scene for scene in scenes if scene.name not in SKIPPED]
    tiles: dict[str | None, list[Sample]] = defaultdict(list)
    dropped: Counter[str] = Counter()
    results = in_parallel(lambda scene: _cut(scene, work), scenes, "tiling")
    for scene, (samples, reasons) in zip(scenes, results, strict=True):
        tiles[scene.split] += samples
        dropped += reasons
    train = tuple(tile for tile in tiles["train"] if tile.instances)
    notes = [
        f"Cut {len(tiles['train']):,} training tiles, and kept the {len(train):,} with objects.",
        *(f"Left out {count:,} objects or remnants {why}." for why, count in dropped.items()),
    ]
    seen = {instance.label for tile in train for instance in tile.instances}
    if absent := [name for label, name in enumerate(ISAID_COLOURS) if label not in seen]:
        notes.append(f"No training tile shows {some(absent)}.")
    classes = tuple(Category(*each) for each in enumerate(ISAID_COLOURS, 1))
    return Dataset("instances", classes, train, tuple(tiles["val"]), notes=tuple(notes))


def windows(name: str, height: int, width: int) -> dict[str, tuple[slice, slice]]:
    """Nothing is padded, and a scene is cut only if both of its sides exceed a tile's."""
    if min(height, width) <= TILE:
        return {name: np.s_[:height, :width]}
    starts = (sorted({min(x, n - TILE) for x in range(0, n, STRIDE)}) for n in (height, width))
    return {
        f"{name}_{y}_{y + TILE}_{x}_{x + TILE}": np.s_[y : y + TILE, x : x + TILE]
        for y, x in product(*starts)
    }


def _cut(scene: SceneFiles, work: Path) -> tuple[list[Sample], Counter[str]]:
    codes, colours = _read(scene.files[CODES]), _read(scene.files[CLASSES])
    shape = codes.shape
    _check_shape(scene.files[CLASSES], colours, shape)
    places = windows(scene.name, *shape[:2])
    dropped: Counter[str] = Counter()
    objects = {
        name: tuple(_objects(codes[place], colours[place], dropped))
        for name, place in places.items()
    }
    del codes, colours

    pixels, samples = _read(scene.files[PICTURE]), []
    _check_shape(scene.files[PICTURE], pixels, shape)
    for name, place in places.items():
        file = work / f"{name}.png"
        if objects[name] or scene.split == "val":
            file.write_bytes(cv2.imencode(".png", pixels[place])[1].data)
        samples.append(Sample(file.name, Stored(file), pixels[place].shape[:2], objects[name]))
    return samples, dropped


def _objects(codes: np.ndarray, colours: np.ndarray, dropped: Counter[str]) -> Iterator[Instance]:
    """A mask is the devkit's polygon: outer outlines through the centres of the edge pixels."""
    codes = _packed(codes)
    covered = codes >= LEAST_CODE
    numbers = np.zeros_like(codes)
    numbers[covered] = np.unique(codes[covered], return_inverse=True)[1] + 1
    for number, (rows, columns) in enumerate(find_objects(numbers), 1):
        patch = numbers[rows, columns] == number
        label = LABEL_OF.get(int(_packed(colours[rows, columns][patch]).min()))
        outlines, _ = cv2.findContours(
            patch.astype(np.uint8),
            cv2.RETR_EXTERNAL,
            cv2.CHAIN_APPROX_NONE,
            offset=(columns.start, rows.start),
        )
        if label is None:
            dropped["under no class's colour"] += 1
        elif patch.sum() < LEAST_PIXELS or min(map(len, outlines)) <= 2:
            dropped["that are specks or have one"] += 1
        else:
            mask = Mask.from_polygons([each.ravel().tolist() for each in outlines], codes.shape)
            # Training takes its boxes from the masks, so scoring must too. A line has no mask.
            box = mask.bounds if mask.area else (columns.start, rows.start, columns.stop, rows.stop)
            yield Instance(label, mask, box, area=int(patch.sum()))


def _packed(bgr: np.ndarray) -> np.ndarray:
    blue, green, red = np.moveaxis(bgr, -1, 0).astype(np.int32, order="C")
    return red + 256 * green + 65536 * blue


def _read(path: Path) -> np.ndarray:
    """(H, W, 3) BGR."""
    data = np.fromfile(path, np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if pixels is None:
        raise UserError(f"Cannot read {path}. Replace it.")
    return pixels


def _check_shape(path: Path, pixels: np.ndarray, shape: tuple[int, ...]) -> None:
    if pixels.shape != shape:
        raise UserError(f"{path} is not the size of its scene's instance mask. Use DOTA v1.0.")
