"""A prepared dataset: an index and a few large shards, as DVC is slow on many small files."""

import hashlib
from pathlib import Path
from typing import Any

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.core.files import read_json, replacing, write_json
from tapetum.core.memory import without_collection
from tapetum.core.progress import progress
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.mask import Mask
from tapetum.data.pictures import Picture, Stored

FORMAT = 2
INDEX = "pack.json"
SHARD_BYTES = 2**28


class _Shards:
    """Appends pictures, encoded as they came, to numbered files."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.number, self.offset = folder, 0, 0
        self.digest = hashlib.sha256()

    def add(self, picture: Picture | None, as_values: bool = False) -> tuple[str, int, int] | None:
        if picture is None:
            return None
        if self.offset >= SHARD_BYTES:
            self.number, self.offset = self.number + 1, 0
        name, data = f"{self.number:04}.shard", picture.encoded(as_values)
        with (self.folder / name).open("ab") as file:
            self.offset += file.write(data)
        self.digest.update(data)
        return name, self.offset - len(data), len(data)


def write_pack(dataset: Dataset, folder: Path) -> None:
    with replacing(folder) as draft:
        draft.mkdir()
        shards = _Shards(draft)
        records = [
            {
                "name": sample.name,
                "size": sample.size,
                "picture": shards.add(sample.picture),
                "class_map": shards.add(sample.class_map, as_values=True),
                "reference": shards.add(sample.reference),
                "instances": [
                    (
                        each.label,
                        each.mask.counts,
                        each.mask.bounds,
                        each.box,
                        each.crowd,
                        each.area,
                    )
                    for each in sample.instances
                ],
            }
            for sample in progress(dataset.samples, f"writing {folder.name}")
        ]
        index = {
            "format": FORMAT,
            "kind": dataset.kind,
            "classes": dataset.classes,
            "darkened": dataset.darkened,
            "notes": dataset.notes,
            "shards_sha256": shards.digest.hexdigest(),  # so the index stands for the whole pack
            "train": records[: len(dataset.train)],
            "val": records[len(dataset.train) :],
        }
        write_json(draft / INDEX, index, indent=None)


def is_pack(path: Path) -> bool:
    return (path / INDEX).is_file()


@without_collection()
def read_pack(folder: Path) -> Dataset:
    def stored(place: list[Any]) -> Stored:
        return Stored(folder / place[0], *place[1:])

    def sample(record: dict[str, Any]) -> Sample:
        size = tuple(record["size"])
        instances = tuple(
            Instance(label, Mask(size, counts, tuple(bounds)), tuple(box), crowd, 1, *area)
            for label, counts, bounds, box, crowd, *area in record["instances"]  # format 1 has none
        )
        labels, twin = (record[key] and stored(record[key]) for key in ("class_map", "reference"))
        return Sample(record["name"], stored(record["picture"]), size, instances, labels, twin)

    try:
        index = read_json(folder / INDEX)
        if index["format"] > FORMAT:
            raise UserError(f"{folder} comes from a newer Tapetum. Upgrade to open it.")
        return Dataset(
            index["kind"],
            tuple(Category(*category) for category in index["classes"]),
            tuple(map(sample, index["train"])),
            tuple(map(sample, index["val"])),
            index["darkened"],
            tuple(index["notes"]),
        )
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{folder} is not a whole prepared dataset. Run `dvc repro`.") from error
