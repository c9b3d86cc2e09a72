"""A stage: one Kedro pipeline of one node, and one DVC stage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from kedro.pipeline import Node, Pipeline

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, value_digest
from tapetum.models.kinds import Kind, model_module
from tapetum.pipelines.catalog import entry
from tapetum.workflow.code_hash import code_hash

ALWAYS_RUN = {"fetch", "publish"}


@dataclass(frozen=True)
class Stage:
    profile: str
    node: str  # a function in the module of the same name, in `nodes`
    subject: str = ""  # the dataset or model that it is for
    settings: dict[str, Any] = field(default_factory=dict)  # arguments of the node
    inputs: dict[str, str] = field(default_factory=dict)  # more, from the catalog; `a.b` is a[b]
    outputs: list[str] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)  # of the models whose code it runs

    @property
    def name(self) -> str:
        return f"{self.node}_{self.subject}" if self.subject else self.node

    @property
    def module(self) -> str:
        return f"tapetum.pipelines.nodes.{self.node}"

    def code(self) -> str:
        types = [entry(name).type for name in (*self.inputs.values(), *self.outputs)]
        readers = [name.rpartition(".")[0] for name in types]
        return code_hash([self.module, *readers, *map(model_module, self.kinds)])

    def pipeline(self) -> Pipeline:
        """The node takes its settings from the resolved file, as DVC does."""
        inputs = {"resolved": f"{self.profile}.resolved"} | self.inputs
        outputs = self.outputs[0] if len(self.outputs) == 1 else self.outputs or None

        def run(resolved: Mapping[str, Any], **loaded: Any) -> Any:
            return _run(self.name, resolved, loaded)

        return Pipeline([Node(run, inputs, outputs, name=self.name, namespace=self.profile)])

    @classmethod
    def from_section(cls, section: Mapping[str, Any]) -> "Stage":
        return cls(**{key: value for key, value in section.items() if key != "code"})


def _run(name: str, resolved: Mapping[str, Any], inputs: Mapping[str, Any]) -> Any:
    stage = Stage.from_section(resolved[name])
    if stage.code() != resolved[name]["code"]:
        raise UserError(f"The code of {name} changed after this run began. Run `dvc repro` again.")
    arguments: dict[str, Any] = {}
    for key, value in inputs.items():
        *groups, last = key.split(".")
        group = arguments
        for part in groups:
            group = group.setdefault(part, {})
        group[last] = value
    if stage.node == "train":
        arguments["job"] = _job(stage, resolved)
    return resolve_name(f"{stage.module}:{stage.node}")(**stage.settings, **arguments)


def _job(stage: Stage, resolved: Mapping[str, Any]) -> object:
    from tapetum.data.pack import INDEX
    from tapetum.workflow.job import Job

    paths = {key: entry(name).path for key, name in stage.inputs.items()}
    inputs = {k: file_digest(p / INDEX if p.is_dir() else p)[:16] for k, p in paths.items()}
    parameters = stage.settings | {
        "code": resolved[stage.name]["code"],
        "inputs": inputs,
        "upstream": _upstream(stage, resolved),
    }
    description = {"model": stage.subject, "kind": stage.settings["kind"], "parameters": parameters}
    return Job(stage.profile, value_digest([resolved[stage.name], inputs]), description)


def _upstream(stage: Stage, resolved: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of every stage that leads to this one."""
    settings: dict[str, Any] = {}
    for name, section in resolved.items():
        if set(section["outputs"]) & set(stage.inputs.values()):
            settings |= _upstream(Stage.from_section(section), resolved) | {
                name: section["settings"]
            }
    return settings
