"""Which files to work on, and where each one's outputs go."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.data.folders import files_under


@dataclass(frozen=True)
class Job:
    source: Path
    name: str  # relative to the folder given, as results list it
    stem: Path  # of its outputs

    def output(self, ending: str) -> Path:
        return self.stem.with_name(self.stem.name + ending)


def plan(
    inputs: Sequence[Path], out: Path, suffixes: Collection[str]
) -> tuple[list[Job], list[str]]:
    """Mirror folders below `out`. No two inputs share an output, and no output lands among them.

    Also returns the ending of each file in those folders that is skipped.
    """
    if out.exists() and not out.is_dir():
        raise UserError(f"--out {out} is a file. Give a folder.")
    names: dict[Path, Path] = {}
    for given in inputs:
        for source, name in _pictures(given, out.resolve(), suffixes, alone=len(inputs) == 1):
            names.setdefault(source.parent.resolve() / source.name, name)
    twins = Counter(str(name).lower() for name in names.values())
    if max(twins.values()) > 1:  # equal names from different folders, so keep all the folders
        if len({source.drive for source in names}) > 1:
            raise UserError("Inputs on different drives share names. Give each its own run.")
        common = os.path.commonpath(names)
        names = {source: source.relative_to(common) for source in names}

    twins = Counter(str(name.with_suffix("")).lower() for name in names.values())
    jobs: dict[str, Job] = {}
    for source, name in names.items():
        stem = name if twins[str(name.with_suffix("")).lower()] > 1 else name.with_suffix("")
        job = Job(source, name.as_posix(), out / stem)
        if (twin := jobs.setdefault(str(stem).lower(), job)) != job:
            raise UserError(f"{source} and {twin.source} would share an output. Rename one.")
    folders = {source.parent for source in names}
    if clash := folders & {job.stem.parent.resolve() for job in jobs.values()}:
        raise UserError(
            f"Outputs would land among the inputs in {clash.pop()}. Give another --out."
        )
    others = (file for given in inputs if given.is_dir() for file in files_under(given, None))
    endings = (
        file.suffix.lower() for file in others if out.resolve() not in file.resolve().parents
    )
    return list(jobs.values()), [ending for ending in endings if ending not in suffixes]


def _pictures(
    given: Path, out: Path, suffixes: Collection[str], *, alone: bool
) -> list[tuple[Path, Path]]:
    """Each picture and its name. Earlier outputs inside a folder are not its pictures."""
    if not given.exists():
        raise UserError(f"{given} does not exist. Check the path.")
    if not given.is_dir():
        return [(given, Path(given.name))]
    files = files_under(given, suffixes)
    if given.resolve() in out.parents:
        files = [file for file in files if out not in file.resolve().parents]
    if not files:
        raise UserError(f"{given} holds no pictures. Give JPEG, PNG, TIFF, BMP or WebP files.")
    prefix = "" if alone else given.resolve().name
    return [(file, prefix / file.relative_to(given)) for file in files]
