"""The street datasets. All but CamVid share Cityscapes' 19 classes."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import cv2
import numpy as np

from tapetum.core.classes import IGNORE, Category
from tapetum.core.errors import UserError, some
from tapetum.core.files import read_json
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.looks import look_at
from tapetum.data.parallel import in_parallel
from tapetum.data.pictures import Picture, Rendered, Stored
from tapetum.data.public.catalogue import Files, claim
from tapetum.data.readers.legends import census
from tapetum.data.vocabularies import CAMVID, IDS, TRAIN_IDS


class Layout(NamedTuple):
    """Patterns for the ends of paths, since the folders that wrap a dataset vary."""

    pictures: str
    labels: str
    classes: tuple[Category, ...]
    scored: str = "val"


LAYOUTS = {
    "cityscapes": Layout(
        "{split}/[^/]+/{stem}_leftImg8bit.png", "{split}/[^/]+/{stem}_gtFine_labelIds.png", IDS
    ),
    "nightcity": Layout("images/{split}/{stem}.png", "{split}/{stem}_labelIds.png", IDS),
    "nightcity_fine": Layout(
        "{split}/(img|images)/{stem}.png", "{split}/[^/]+/{stem}_trainIds.png", TRAIN_IDS
    ),
    "bdd100k": Layout(
        "(10k|images)/{split}/{stem}.jpg",
        "(sem_seg/masks|labels)/{split}/{stem}(_train_id)?.png",
        TRAIN_IDS,
    ),
    "dark_zurich": Layout(
        "{split}/night/[^/]+/{stem}_rgb_anon.png",
        "{split}/night/[^/]+/{stem}_gt_labelTrainIds.png",
        TRAIN_IDS,
    ),
    "acdc_night": Layout(
        "night/{split}/[^/]+/{stem}_rgb_anon.png",
        "night/{split}/[^/]+/{stem}_gt_labelTrainIds.png",
        TRAIN_IDS,
    ),
    # CamVid's val split is a part of a drive that is also trained on.
    "camvid": Layout("{split}/{stem}.png", "{split}annot/{stem}.png", CAMVID, scored="test"),
}

Key = tuple[str, str]  # a split and a stem


def read_streets(files: Files, layout: Layout, stems: Collection[str] | None = None) -> Dataset:
    """Pair pictures and labels by split and stem. Given `stems`, read only those."""
    pictures, labels = (_find(files, each, layout.scored, stems) for each in layout[:2])
    keys = sorted(pictures.keys() & labels.keys())
    twins = [key for key in keys if key[0] == "train" and (layout.scored, key[1]) in pictures]
    keys = [key for key in keys if key not in twins]
    sizes = in_parallel(lambda key: look_at(Stored(pictures[key])).size, keys, "reading")
    contents = in_parallel(lambda key: census(Stored(labels[key])), keys, "reading")
    if keys:
        _check_encoding({v for each in contents for v in each.counts}, layout, labels[keys[0]])

    samples: dict[str, list[Sample]] = {"train": [], layout.scored: []}
    turned = []
    for key, size, (label_size, *_) in zip(keys, sizes, contents, strict=True):
        if (size[0] > size[1]) != (label_size[0] > label_size[1]):
            turned.append(key)
            continue
        picture: Picture = Stored(pictures[key])
        if size != label_size:  # scores are taken at the label's size, so it is never resized
            picture = Rendered(partial(_resized, picture, label_size))
        class_map = Stored(labels[key])
        samples[key[0]].append(Sample(pictures[key].name, picture, label_size, class_map=class_map))
    left_out = {
        "pictures with no labels": sorted(pictures.keys() - labels.keys()),
        "labels with no picture": sorted(labels.keys() - pictures.keys()),
        "training pictures that are also scored": twins,
        "pictures that lie across their labels": turned,
    }
    notes = (
        f"Left out {len(keys)} {what}: {some([stem for _, stem in keys])}."
        for what, keys in left_out.items()
        if keys
    )
    train, val = map(tuple, samples.values())
    return Dataset("masks", layout.classes, train, val, notes=tuple(notes))


def times_of_day(files: Files) -> dict[str, str]:
    """BDD100K's tag for each stem. Its 100K set has them, and splits otherwise than the 10K set."""
    pattern = r"/(det|bdd100k_labels_images)_(train|val)\.json$"
    times = {}
    for path in (path for key, path in files.items() if re.search(pattern, key)):
        try:
            for frame in read_json(path):
                times[PurePosixPath(frame["name"]).stem] = frame["attributes"]["timeofday"]
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(f"{path} is not BDD100K's list of frames. Get it anew.") from error
    if not times:
        raise UserError("BDD100K lacks det_train.json and det_val.json, which tell night from day.")
    return times


def labelled_stems(files: Files, layout: Layout) -> set[str]:
    return {stem for _, stem in _find(files, layout.labels, layout.scored, None)}


def _find(
    files: Files, pattern: str, scored: str, stems: Collection[str] | None
) -> dict[Key, Path]:
    ending = pattern.format(split=f"(?P<split>train|{scored})", stem="(?P<stem>[^/]+?)")
    found: dict[Key, Path] = {}
    for key, path in files.items():
        match = re.search(f"(^|/){ending}$", key)
        if match and (stems is None or match["stem"] in stems):
            claim(found, (match["split"], match["stem"]), path)
    return found


def _check_encoding(values: set[int], layout: Layout, example: Path) -> None:
    """Ids taken for train ids, or the reverse, would train without an error, to nonsense."""
    if max(values) > IGNORE:
        raise UserError(f"Labels such as {example} hold colours. Use the files with class ids.")
    has_ids = bool(values & set(range(len(IDS), IDS[-1].id + 1)))
    if layout.classes != CAMVID and has_ids != (layout.classes == IDS):
        found, wanted = ("ids", "train ids") if has_ids else ("train ids", "ids")
        raise UserError(
            f"Labels such as {example} hold Cityscapes' {found}, but this dataset's hold {wanted}. "
            "Use the files as they were published."
        )


def _resized(picture: Picture, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(picture.pixels(), size[::-1], interpolation=cv2.INTER_CUBIC)
