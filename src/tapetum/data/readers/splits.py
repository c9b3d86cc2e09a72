"""Which of the splits that a dataset names are trained on and scored."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from tapetum.data.folders import SPLIT_WORDS, folded, read_lines
from tapetum.data.readers.locating import parts_of


def roles(splits: Collection[str | None]) -> dict[str | None, str]:
    """Give a role to each split in use. None stands for files whose paths name no split."""
    splits = set(splits)
    if len(splits) <= 1:
        return dict.fromkeys(splits, "train")
    scored = next((split for split in ("val", "test") if split in splits), None)
    trained = next(split for split in ("train", None, "val") if split in splits)
    if trained == scored:  # only `val` and `test`
        return {"val": "train"}
    return {trained: "train", scored: "val"} if scored else {trained: "train"}


def listed_splits(files: Sequence[Path], pictures: Sequence[Path]) -> list[str | None]:
    """Each picture's split by lists such as train.txt, whose lines start with a stem or a path."""
    listed: dict[tuple[str, ...], set[str]] = defaultdict(set)  # by every tail of each path
    for file in files:
        if file.suffix.lower() == ".txt" and (split := SPLIT_WORDS.get(file.stem.lower())):
            for line in filter(None, read_lines(file)):
                for parts in (parts_of(folded(each)) for each in (line, line.split()[0])):
                    for start in range(len(parts)):
                        listed[parts[start:]].add(split)

    def split_of_picture(picture: Path) -> str | None:
        paths = [parts_of(folded(str(each))) for each in (picture, picture.with_suffix(""))]
        tails = (parts[start:] for start in range(len(paths[0])) for parts in paths)
        return max(next((listed[tail] for tail in tails if tail in listed), ()), default=None)

    return list(map(split_of_picture, pictures)) if listed else [None] * len(pictures)
