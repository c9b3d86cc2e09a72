"""Read and check a dataset, to be packed."""

from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset
from tapetum.data.holding_out import hold_out
from tapetum.data.public.reading import read_public
from tapetum.data.reading import read_dataset
from tapetum.data.settings import ReadingSettings
from tapetum.workflow import sources

Split = dict[str, Any]  # `hold_out`, and the names under `train` and `val`


def prepare(
    dataset: str,
    public: str | None,
    reading: dict[str, Any],
    work: Path,
    generated: Path | None = None,
    manifest: object = None,
    earlier: Split | None = None,
) -> tuple[Dataset, Split]:
    settings = ReadingSettings.from_dict(reading)
    if public:
        found = read_public(public, sources.public_files(public), work)
    else:
        found = read_dataset(
            generated or sources.source_of(dataset), settings.kind, settings.ignore
        )
    if manifest and manifest != sources.manifest(dataset, public):
        raise UserError(f"The files of `{dataset}` changed after this run began. Run again.")

    share = settings.hold_out if found.classes and not found.val else 0
    sides = {}
    if share and earlier and earlier["hold_out"] == share:
        sides = dict.fromkeys(earlier["train"], False) | dict.fromkeys(earlier["val"], True)
    found = hold_out(found, share, sides)
    print(found.describe(dataset))

    # Pictures that are gone keep their side, as models have seen them and they may come back.
    sides |= {s.name: False for s in found.train} | {s.name: True for s in found.val}
    train, val = ([name for name in sorted(sides) if sides[name] == held] for held in (False, True))
    if not share:
        train, val = ([sample.name for sample in each] for each in (found.train, found.val))
    return found, {"hold_out": share, "train": train, "val": val}
