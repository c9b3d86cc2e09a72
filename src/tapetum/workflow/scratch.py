"""Where a stage works. DVC deletes a stage's outputs before it runs, but not this folder."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from tapetum.core.files import (
    clear_drafts,
    file_digest,
    flush,
    read_json,
    replacing,
    waiting_for,
    write_json,
)

SCRATCH = Path("data/.scratch")


class Scratch:
    """The `key` stands for a stage's settings, code and inputs."""

    def __init__(self, key: str) -> None:
        self.key, self.folder = key, SCRATCH / key
        self.work = self.folder / "work"  # checkpoints and the like, kept until the stage is done
        self.outputs = self.folder / "outputs"  # laid out as in the workspace
        self._seal = self.folder / "complete"

    def locked(self) -> AbstractContextManager[None]:
        return waiting_for(self.folder / "lock")

    @contextmanager
    def working(self) -> Iterator[None]:
        """For the one process that writes, which may outlive the one that holds `locked`."""
        with waiting_for(self.folder / "writer"):
            self.work.mkdir(exist_ok=True)
            for draft in self.work.glob(".draft-*"):
                shutil.rmtree(draft)
            yield

    @property
    def is_complete(self) -> bool:
        return self._seal.exists()

    def clear_outputs(self) -> None:
        shutil.rmtree(self.outputs, ignore_errors=True)
        self.outputs.mkdir(parents=True)

    def seal(self) -> None:
        for file in _files(self.outputs):
            flush(file)
        self._seal.touch()
        shutil.rmtree(self.work, ignore_errors=True)

    def hand_over(self, profile: str, outputs: Sequence[Path]) -> None:
        """Note how DVC will record the outputs, which now lie in the workspace."""
        marks = {path.as_posix(): _mark(self.outputs / path) for path in outputs}
        write_json(self.folder / f"{profile}.handed", marks)

    def delete(self) -> None:
        self._seal.unlink(missing_ok=True)  # first, so that a half-deleted folder is not complete
        shutil.rmtree(self.folder, ignore_errors=True)


def handed_over(profile: str) -> list[Scratch]:
    return [Scratch(file.parent.name) for file in SCRATCH.glob(f"*/{profile}.handed")]


def prune(profile: str, recorded: Mapping[str, Any]) -> None:
    """Delete the folders whose outputs DVC has recorded. `recorded` holds dvc.lock's stages."""
    outs = {out["path"]: out for stage in recorded.values() for out in stage.get("outs", ())}
    for scratch in handed_over(profile):
        marks = read_json(scratch.folder / f"{profile}.handed")
        if all(mark.items() <= outs.get(path, {}).items() for path, mark in marks.items()):
            scratch.delete()


def link(source: Path, target: Path) -> None:
    """Put a file or folder in a second place, whole, and without a copy where that can be."""
    clear_drafts(target)
    with replacing(target) as draft:
        if source.is_dir():
            shutil.copytree(source, draft, copy_function=_link_file)
        else:
            _link_file(source, draft)


def _link_file(source: str | Path, target: str | Path) -> None:
    try:
        os.link(Path(source).resolve(), target)
    except OSError:  # another disk, or one that has no hard links
        shutil.copy(source, target)


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*") if file.is_file()]


def _mark(path: Path) -> dict[str, Any]:
    if path.is_dir():
        return {"size": sum(file.stat().st_size for file in _files(path))}
    return {"md5": file_digest(path, "md5")}
