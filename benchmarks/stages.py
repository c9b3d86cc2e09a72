"""Time what lies around the networks, on real pictures. Each case runs in a process of its own.

python benchmarks/stages.py DATA [CASE ...]

DATA holds vhr10, camvid, isaid and isaid_native.
"""

import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import torch
import workloads

from tapetum.core.memory import keep_freed_memory
from tapetum.data import crops
from tapetum.data.pack import write_pack
from tapetum.data.public.reading import read_public
from tapetum.data.reading import read_dataset
from tapetum.inference.predictor import Predictor
from tapetum.inference.scoring import evaluate
from tapetum.pipelines.nodes.darken import darken
from tapetum.workflow.assembly import assemble
from tapetum.workflow.downloads import files_in
from tapetum.workflow.profile import Profile
from tapetum.workflow.validation import validate

DATA = Path(sys.argv[1])


def trainer_for(kind, dataset, size="small", **model):
    datasets = {"day": {"kind": dataset.kind}}
    model |= {"kind": kind, "train_on": {"day": 1}} | (
        {"night": "day"} if kind == "cyclegan" else {}
    )
    profile = validate(Profile, {"size": size, "datasets": datasets, "models": {"it": model}})
    return assemble(profile.recipe("it"), {"day": dataset}, dataset if kind == "cyclegan" else None)


def real(kind):
    if kind == "nightformer":
        return read_dataset(DATA / "camvid", "masks", 11)
    return read_dataset(DATA / "vhr10", "instances")


def timed(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def isaid_files(work, copies):
    files = files_in([DATA / "isaid_native"], "isaid", work)
    return {k.replace("/P", f"/P{n}"): v for n in range(copies) for k, v in files.items()}


def waiting(work, kind):
    """The share of a `small` model's training that goes on loading, with its pictures cached."""
    trainer = trainer_for(kind, real(kind))
    for sample in real(kind).train:
        crops.decoded(sample.picture, False, 1)
        sample.class_map and crops.decoded(sample.class_map, True, 1)
    loading = stepping = 0
    for step in range(40):
        parts = []
        load = timed(lambda step=step, parts=parts: parts.extend(trainer.feeder.load(step)))
        both = timed(lambda step=step, parts=parts: trainer.step(step, parts))
        loading, stepping = loading + load * (step > 9), stepping + both * (step > 9)
    return f"{loading / (loading + stepping):.1%} of {(loading + stepping) / 30:.3f} s a step"


def loader(work):
    """One core on 800 px PNG tiles, none cached, with the `best` profile's augmentation."""
    torch.set_num_threads(1), cv2.setNumThreads(1)
    augmentation = {"crop": [800, 800], "zoom": [0.5, 2], "focus": 0.3, "camera": 1}
    dataset = read_public("isaid", isaid_files(work, 1), work)
    batches = trainer_for("htc", dataset, "tiny", augmentation=augmentation).feeder.batches
    loading = darkening = 0
    for turn in range(100):
        crops.decoded.cache_clear()
        made = []
        loading += timed(lambda turn=turn, made=made: made.append(batches[[turn]]))
        darkening += timed(lambda made=made: made[0].to("cpu"))
    alone, both = 100 / loading, 100 / (loading + darkening)
    return f"{alone:.0f} tiles a second; {both:.0f} if it darkens them too"


def prepare(work, copies):
    files = isaid_files(work, int(copies))
    seconds = timed(lambda: write_pack(read_public("isaid", files, work), work / "pack"))
    return f"{len(files) // 3} scenes in {seconds:.1f} s"


def scoring(work, copies):
    """An untrained `small` HTC, whose 100 detections in each tile are the most there can be."""
    dataset = read_dataset(DATA / "isaid/annotations/instances_val.json", "instances")
    predictor = Predictor(trainer_for("htc", dataset).model)
    dataset = replace(dataset, train=dataset.train[::10] * int(copies))
    seconds = timed(lambda: evaluate(predictor, dataset, protocols=["coco"]))
    return f"{len(dataset.train)} tiles in {seconds:.1f} s"


def darkening(work, copies):
    dataset = real("nightformer")
    darkener = trainer_for("cyclegan", dataset).model
    dataset = replace(dataset, train=dataset.train[:30] * int(copies), val=())
    seconds = timed(lambda: darken(dataset, darkener, work, {}))
    return f"{len(dataset.train)} pictures in {seconds:.1f} s"


def dense(work, objects):
    step = workloads.training_step("htc", workloads.rectangles(int(objects)))
    return f"{workloads.seconds(step, 1):.1f} s a step"


def latency(work, kind):
    """A `small` model on a 512 px picture. HTC has its enhancer, and returns 100 objects."""
    dataset, network = real(kind), {"enhancer": {"width": 8}} if kind == "htc" else {}
    predictor = Predictor(trainer_for(kind, dataset, network=network).model)
    pixels = cv2.resize(dataset.val[0].picture.pixels(), (512, 512))
    return f"{workloads.seconds(lambda: predictor.predict(pixels, 0), 9):.3f} s"


CASES = ["waiting htc", "waiting nightformer", "loader", "latency htc", "latency nightformer"]
CASES += [f"{name} {n}" for name in ("prepare", "scoring", "darkening") for n in (1, 10)]
CASES += ["prepare 100", "dense 20", "dense 3000"]


def main(cases):
    if len(cases) != 1:
        for case in cases or CASES:
            subprocess.run([sys.executable, __file__, DATA, case], check=True)
        return
    keep_freed_memory()
    name, *arguments = cases[0].split()
    with TemporaryDirectory() as work:
        result = globals()[name](Path(work), *arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{cases[0]:22} {result}, peak {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    main(sys.argv[2:])
