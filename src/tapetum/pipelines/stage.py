"""A stage: one Kedro pipeline of one node, and one DVC stage."""

from dataclasses import dataclass, field
from typing import Any

from tapetum.models.kinds import Kind, model_module
from tapetum.pipelines.catalog import entry
from tapetum.workflow.code_hash import code_hash

TAKE_STOCK = {"fetch", "adopt"}  # of files that DVC does not watch
ALWAYS_RUN = TAKE_STOCK | {"publish"}
RUN_MODELS = {"train", "darken", "label", "evaluate", "explain"}  # so they want a GPU
SPREAD = {"train", "darken", "evaluate"}  # over several devices
RESUME = {"train", "darken"}  # after a signal


@dataclass(frozen=True)
class Stage:
    profile: str
    node: str  # a function in the module of the same name, in `nodes`
    subject: str = ""  # the dataset, model or table that it is for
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

    def shared_by(self, nodes: int, devices: int) -> tuple[int, int]:
        """How many of these nodes, and devices on each, it can use. A batch splits evenly."""
        if self.node not in SPREAD:
            return 1, min(devices, 1)
        if self.node != "train":
            return nodes, devices
        batch = self.settings["training"]["batch"]
        options = [(n, d) for n in range(1, nodes + 1) for d in range(1, max(devices, 1) + 1)]
        fitting = [(n, d) for n, d in options if batch % (n * d) == 0]
        nodes, most = max(fitting, key=lambda option: option[0] * option[1])
        return nodes, min(most, devices)
