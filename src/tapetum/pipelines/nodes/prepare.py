"""Read and check a dataset, to be packed."""

from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset
from tapetum.data.holding_out import NEITHER, TRAIN, VAL, sides_of
from tapetum.data.leaks import Thumbnails, thumbnails_of
from tapetum.data.preparing import kept, shaped, split
from tapetum.data.public.reading import read_public
from tapetum.data.reading import read_dataset
from tapetum.data.settings import ReadingSettings
from tapetum.data.tiles import written
from tapetum.workflow import sources

Split = dict[str, Any]  # `hold_out`, and the names on each side
SIDES = {"train": TRAIN, "val": VAL, "neither": NEITHER}


def prepare(
    dataset: str,
    public: str | None,
    reading: dict[str, Any],
    work: Path,
    generated: Path | None = None,
    manifest: object = None,
    earlier: Split | None = None,
) -> tuple[Dataset, Split, Thumbnails]:
    settings = ReadingSettings.from_dict(reading)
    if public:
        found = read_public(public, sources.public_files(public), work)
    else:
        path = generated or sources.source_of(dataset)
        found = read_dataset(path, settings.kind, settings.ignore, settings.bands, work)
    if manifest and manifest != sources.manifest(dataset, public):
        raise UserError(f"The files of `{dataset}` changed after this run began. Run again.")

    share = settings.hold_out if found.classes and not found.val else 0
    sides = {}
    if share and earlier and earlier["hold_out"] == share:
        sides = {name: side for key, side in SIDES.items() for name in earlier.get(key, ())}
    found = split(found, settings, sides) if share else found
    if share:  # pictures that are gone keep their side, as models saw them and they may come back
        sides |= sides_of(found)
        names = {key: sorted(n for n in sides if sides[n] == side) for key, side in SIDES.items()}
    else:
        names = {"train": [s.name for s in found.train], "val": [s.name for s in found.val]}
    thumbnails = thumbnails_of(found)
    found = written(kept(found, settings.keep) if public else shaped(found, settings), work)
    print(found.describe(dataset))
    return found, {"hold_out": share} | names, thumbnails
