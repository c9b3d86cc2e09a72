"""Start a process for each device of this node. The environment says how many, so no stage does."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tapetum.core.environment import whole_number
from tapetum.core.errors import UserError
from tapetum.core.interruption import Interrupted, deferring_signals
from tapetum.core.memory import keep_freed_memory
from tapetum.pipelines.stage import Stage


class Devices(NamedTuple):
    nodes: int
    each: int
    node: int  # this one's number

    @classmethod
    def asked(cls, stage: Stage) -> "Devices":
        nodes, each = (max(1, whole_number(f"TAPETUM_{n}", 1)) for n in ("NODES", "DEVICES"))
        node = whole_number("SLURM_NODEID", 0) if nodes > 1 else 0
        return cls(*stage.shared_by(nodes, each), node)


def spread(devices: Devices, work: Callable[..., None], *arguments: Any) -> None:
    """Call `work(rank, *arguments)` for each of this node's ranks."""
    if devices.nodes * devices.each == 1:
        work(0, *arguments)
        return
    import torch
    from torch import multiprocessing

    from tapetum.core.hardware import Hardware

    if Hardware.detect().device == "cuda" and devices.each > (gpus := torch.cuda.device_count()):
        raise UserError(f"TAPETUM_DEVICES asks for more GPUs than the {gpus} here. Lower it.")
    stops = multiprocessing.get_context("spawn").SimpleQueue()
    with TemporaryDirectory() as folder, deferring_signals() as asked:
        meeting = Path(folder, "meeting").as_uri()
        if devices.nodes > 1:
            meeting = f"tcp://{os.environ['TAPETUM_FIRST_NODE']}"
        ranks = multiprocessing.spawn(
            _as_rank, (devices, meeting, stops, work, arguments), devices.each, join=False
        )
        try:
            while not ranks.join(0.2):
                for process in ranks.processes if asked.is_set() else ():
                    with suppress(ProcessLookupError):
                        process.terminate()
                asked.clear()
        except multiprocessing.ProcessExitedException as error:
            if stops.empty():
                raise UserError(f"A device's {error}. Run again to go on.") from None
    if not stops.empty():
        stop = stops.get()
        if devices.node == 0 or not isinstance(stop, Interrupted):
            raise stop


def _as_rank(
    local: int,
    devices: Devices,
    meeting: str,
    stops: Any,
    work: Callable[..., None],
    arguments: tuple[Any, ...],
) -> None:
    import torch

    from tapetum.core import ranks
    from tapetum.core.hardware import Hardware

    rank = devices.node * devices.each + local
    told = {"RANK": rank, "WORLD_SIZE": devices.nodes * devices.each, ranks.MEETING: meeting}
    os.environ.update({name: str(value) for name, value in told.items()})
    keep_freed_memory()
    torch.set_num_threads(max(1, torch.get_num_threads() // devices.each))
    if Hardware.detect().device == "cuda":
        torch.cuda.set_device(local)
    try:
        work(rank, *arguments)
    except Interrupted as stop:
        stops.put(stop)
    except (UserError, OSError) as error:
        stops.put(UserError(str(error)))
        sys.exit(1)  # so that the other ranks are stopped
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # all is saved, and a late one would fail it
    ranks.leave()
