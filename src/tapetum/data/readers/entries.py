"""What each reader lists, and how that becomes a dataset. No file is changed."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL import UnidentifiedImageError

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample, left_out, naming
from tapetum.data.folders import PICTURE_SUFFIXES
from tapetum.data.limits import label_bytes
from tapetum.data.looks import look_at
from tapetum.data.parallel import in_parallel
from tapetum.data.pictures import Stored
from tapetum.data.readers.pairing import key_of
from tapetum.data.readers.splits import listed_splits, roles
from tapetum.data.settings import DatasetKind


@dataclass
class Entry:
    picture: Path
    name: str
    split: str | None
    label: Callable[[Sample], Sample] = lambda sample: sample  # may raise UserError
    size: tuple[float, float] | None = None  # as its `labels` state it
    labels: Path | None = None


@dataclass
class Reading:
    """One dataset's files, and what has been found wrong with them so far."""

    path: Path  # as the user gave it
    root: Path
    files: list[Path]  # below `root`
    work: Path  # a folder for whatever must be unpacked
    bands: tuple[int, ...] | None = None
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # for which training refuses
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def afresh(self) -> "Reading":
        return Reading(self.path, self.root, self.files, self.work, self.bands)

    def name(self, file: Path) -> str:
        return "/".join(file.parts[len(self.root.parts) :])

    def ending_in(self, *suffixes: str) -> list[Path]:
        return [file for file in self.files if file.name.lower().endswith(suffixes)]

    def photos(self) -> list[Path]:
        """The pictures, less those in folders of masks."""
        pictures = self.ending_in(*PICTURE_SUFFIXES)
        return [each for each in pictures if key_of(self.name(each))[1] != "label"] or pictures

    def warn(self, what: str, names: Sequence[str]) -> None:
        self.notes.append(naming(f"{len(names):,} {what}", names))

    def gather(self, kind: DatasetKind, entries: Sequence[Entry]) -> Dataset:
        """Open and label each picture that has a role. A `test` split is read too, as a spare."""
        splits = [entry.split for entry in entries]
        if kind != "photos" and not any(splits):
            splits = listed_splits(self.files, [entry.picture for entry in entries])
        role_of = {"test": "spare"} | roles(splits)
        chosen = []
        for entry, split in zip(entries, splits, strict=True):
            if split in role_of:
                chosen.append((role_of[split], entry))
            else:
                self.left_out["pictures of other splits"].append(entry.name)

        samples: dict[str, list[Sample]] = defaultdict(list)
        opened = in_parallel(self._open, [entry for _, entry in chosen], "reading")
        for (role, entry), sample in zip(chosen, opened, strict=True):
            if isinstance(sample, Sample):
                samples[role].append(sample)
                self.notes += sample.look.notes if sample.look else ()
            elif role == "spare":
                self.left_out["faulty pictures of the test split"].append(entry.name)
            else:
                self.faults.append(sample)
        if spare := samples["spare"]:
            self.notes.append(f"The test split's {len(spare):,} pictures are not used.")
        return Dataset(kind, (), tuple(samples["train"]), tuple(samples["val"]), spare=tuple(spare))

    def finished(self, dataset: Dataset) -> Dataset:
        problems = (left_out(what, sorted(names)) for what, names in self.left_out.items() if names)
        notes = (*problems, *dict.fromkeys(self.notes))
        return replace(dataset, notes=notes, faults=tuple(dict.fromkeys(self.faults)))

    def _open(self, entry: Entry) -> Sample | str:
        try:
            picture = Stored(entry.picture, bands=self.bands)
            look = look_at(picture)
            if entry.size:
                check_size(picture.path, look.size, entry.labels, entry.size)
            return entry.label(Sample(entry.name, picture, look.size, look=look))
        except UserError as error:
            return str(error)


def check_size(picture: object, size: Sequence[int], labels: object, stated: Sequence[Any]) -> None:
    height, width = (theirs or ours for theirs, ours in zip(stated, size, strict=True))
    if (height, width) != tuple(size):
        raise UserError(
            f"{picture} is {size[1]}×{size[0]} when upright, but {labels} is for "
            f"{width:g}×{height:g}. Export the labels again, for this picture as it is."
        )


def load_json(file: Path) -> Any:
    with blaming(file, "JSON"):
        return json.loads(label_bytes(file))


@contextmanager
def blaming(file: object, kind: str) -> Iterator[None]:
    """Whatever a malformed label file makes its reader raise becomes one message."""
    try:
        yield
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        UnidentifiedImageError,
        RecursionError,
    ) as e:
        cause = f"{e} is missing or unknown" if isinstance(e, KeyError) else str(e)[:200]
        raise UserError(f"{file} is not valid {kind}: {cause}. Export it again.") from e
