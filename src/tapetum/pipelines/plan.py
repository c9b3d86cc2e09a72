"""A profile's stages as `resolve` wrote them, with their results in one folder."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, read_json, value_digest
from tapetum.pipelines.catalog import entry
from tapetum.pipelines.stage import Stage
from tapetum.workflow.scratch import Scratch

WORKSPACE = Path()


class Plan:
    def __init__(self, sections: Mapping[str, Any], root: Path = WORKSPACE) -> None:
        """`root` is the workspace, or a snapshot of it."""
        self.sections, self.root = sections, root
        self.stages = {
            name: Stage(**{key: value for key, value in section.items() if key != "code"})
            for name, section in sections.items()
        }
        makers = {output: name for name, stage in self.stages.items() for output in stage.outputs}
        self.parents = {
            name: list(dict.fromkeys(makers[each] for each in stage.inputs.values()))
            for name, stage in self.stages.items()
        }
        self.profile = self.stages["publish"].profile

    @classmethod
    def of(cls, stages: Iterable[Stage]) -> "Plan":
        return cls({stage.name: vars(stage) for stage in stages})

    @classmethod
    def read(cls, profile: str, root: Path = WORKSPACE) -> "Plan":
        file = root / entry(f"{profile}.resolved").path
        if not file.exists():
            raise UserError(f"The profile {profile} has not been resolved. Run `dvc repro`.")
        return cls(read_json(file), root)

    def path(self, name: str) -> Path:
        """Where a catalog entry lies."""
        return self.root / entry(name).path

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.stages if fnmatchcase(name, pattern)]

    def leading_to(self, targets: Iterable[str]) -> list[Stage]:
        """These stages and all that they need, each after its parents."""
        needed, pending = set(), list(targets)
        while pending:
            if (name := pending.pop()) not in needed:
                needed.add(name)
                pending += self.parents[name]
        order = TopologicalSorter(self.parents).static_order()
        return [self.stages[name] for name in order if name in needed]

    def has_inputs(self, stage: Stage) -> bool:
        return all(self.path(name).exists() for name in stage.inputs.values())

    def input_digests(self, stage: Stage) -> dict[str, str]:
        return {key: _digest(self.path(name)) for key, name in stage.inputs.items()}

    def earlier(self, stage: Stage) -> Path | None:
        """The output that a stage keeps from its last run, and reads."""
        kept = [self.path(name) for name in stage.outputs if "persist" in entry(name).metadata]
        return next(filter(Path.exists, kept), None)

    def scratch(self, stage: Stage) -> Scratch:
        earlier = self.earlier(stage)
        inputs = self.input_digests(stage), earlier and _digest(earlier)
        return Scratch(value_digest([self.sections[stage.name], inputs]))


def _digest(path: Path) -> str:
    """A pack's index stands for the whole pack."""
    if not path.exists():
        raise UserError(f"{path} is missing. Run `dvc pull`, or `dvc repro`.")
    if path.is_file():
        return file_digest(path)[:16]
    if (path / "pack.json").exists():
        return _digest(path / "pack.json")
    files = sorted(file for file in path.rglob("*") if file.is_file())
    return value_digest({file.relative_to(path).as_posix(): file_digest(file) for file in files})
