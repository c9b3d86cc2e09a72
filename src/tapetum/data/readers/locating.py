"""Find the picture that a label file names, which was often on another machine."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from tapetum.core.errors import UserError
from tapetum.data.folders import folded, split_of

MANY = 8


class Locator:
    def __init__(self, pictures: Iterable[Path]) -> None:
        """Pictures are indexed by every tail of their paths, as many may share a name."""
        self.by_tail: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self.by_home: dict[tuple[Path, str], list[Path]] = defaultdict(list)
        for picture in pictures:
            for home in picture.parents[:3]:
                self.by_home[home, folded(picture.name)].append(picture)
            parts = tuple(folded(picture.as_posix()).split("/"))
            for count in range(1, min(len(parts), 4) + 1):
                self.by_tail[parts[-count:]].append(picture)

    def __call__(self, name: str, file: Path) -> Path:
        """Of the pictures with this name, the one whose path agrees most with what `file` says."""
        found = self._sharing_most(name) or self._sharing_most(unquote(name))
        if len(found) > MANY:  # as each task of an export numbers its frames from 0
            homes = ((home, folded(found[0].name)) for home in file.parents[:2])
            found = next(
                (near for each in homes if len(near := self.by_home.get(each, [])) == 1), found
            )
        stated = split_of("/".join(parts_of(name)[-2:-1]))  # val/1.png is never train/1.png
        found = [
            each for each in found if not stated or split_of(each.parent.name) in {stated, None}
        ]
        if not found:
            raise UserError(f"{file} lists {name}, which is missing. Restore the picture.")
        if len(found) == 1:
            return found[0]
        split, home = split_of(Path(*file.parts[-2:])), file.parts[:-1]

        def agreement(path: Path) -> tuple[int, bool]:
            shared = sum(path.parts[:n] == home[:n] for n in range(1, len(home) + 1))
            return shared, split_of(Path(*path.parts[-3:-1])) == split

        first, second, *_ = sorted(found, key=agreement, reverse=True)
        if agreement(first) == agreement(second):
            raise UserError(
                f"{file} lists {name}, which could be {first} or {second}. "
                "Add its folder to that name, or move one away."
            )
        return first

    def _sharing_most(self, name: str) -> list[Path]:
        parts = parts_of(folded(name))
        tails = (parts[-count:] for count in range(min(len(parts), 4), 0, -1))
        return next((self.by_tail[tail] for tail in tails if tail in self.by_tail), [])


def parts_of(name: str) -> tuple[str, ...]:
    """The folders and the file of a path with either kind of slash, less its root and any `..`."""
    path = PureWindowsPath(name)
    return tuple(part for part in path.parts[bool(path.anchor) :] if part != "..")
