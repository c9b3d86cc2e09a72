"""The cases on a CPU. Each side of each round is a process of its own, which prints JSON."""

import json
import os
import resource
import subprocess
import sys
from functools import partial

import numpy as np
import torch
import workloads

from tapetum.core.memory import keep_freed_memory
from tapetum.inference.predictor import Predictor

REPEATS = 2


def htc_step(objects):
    return workloads.training_step("htc", workloads.rectangles(objects), residual_masks=False)


def inference(kind, height, width, *arguments, **settings):
    """From 8-bit pixels to the product's own result, at the picture's size."""
    predictor = Predictor(workloads.build(kind, **settings))
    pixels = workloads.noise(height, width).images[0].numpy()
    return partial(predictor.predict, pixels, *arguments)


def htc_inference(detections):
    call = inference("htc", 800, 800, 0, detections=detections, residual_masks=False)
    if len(call().instances) < 0.9 * detections:  # a few masks are empty, and then dropped
        raise SystemExit("Too few detections were pasted for a fair comparison.")
    return call


def plain(make):
    """The same network as PyTorch runs it by default: float32, channels first, its own norms."""
    from tapetum.models.cyclegan import layers
    from tapetum.models.model import Model

    os.environ["TAPETUM_PRECISION"] = "float32"
    torch.channels_last = torch.contiguous_format
    layers.InstanceNorm.forward = lambda _, features: torch.nn.functional.instance_norm(features)
    Model.place = lambda self, device: self.to(device)
    return make()


def dense_scene():
    """60,000 true and 60,000 found objects, on 200 tiles."""
    from tapetum.data.dataset import Instance, Sample
    from tapetum.data.mask import Mask

    rng = np.random.default_rng(0)

    def instance(label, x, y, side):
        disc = np.hypot(*np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]) <= 1
        mask = Mask.from_patch(disc, x, y, (800, 800))
        return Instance(int(label), mask, mask.bounds, score=rng.random())

    for tile in range(200):
        truth = rng.integers([0, 5, 5, 10], [3, 740, 740, 50], (300, 4))
        found = truth + rng.integers(-3, 4, truth.shape) * [0, 1, 1, 1]
        objects, guesses = ([instance(*row) for row in rows] for rows in (truth, found))
        yield Sample(str(tile), None, (800, 800), tuple(objects)), guesses


def mask_ap(by_pycocotools):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    from tapetum.core.classes import Category
    from tapetum.data.writing import coco_document
    from tapetum.evaluation.instances import InstanceScorer
    from tapetum.evaluation.protocols import Protocol

    scene, classes = list(dense_scene()), [Category(n + 1, str(n)) for n in range(3)]

    def ours():
        scorer = InstanceScorer(classes, Protocol(1000))
        for sample, found in scene:
            scorer.add(sample, found)
        return scorer.precision("mask")

    def theirs():
        truth, found = COCO(), COCO()
        truth.dataset = coco_document([(s.name, s.size, s.instances) for s, _ in scene], classes)
        found.dataset = coco_document([(s.name, s.size, f) for s, f in scene], classes, scored=True)
        truth.createIndex(), found.createIndex()
        scorer = COCOeval(truth, found, "segm")
        scorer.params.maxDets = [1000]
        scorer.evaluate(), scorer.accumulate()
        return scorer.eval["precision"][..., 0]

    return theirs if by_pycocotools else ours


HTC = ["htc.py", "speed", "--backbone", "resnet50", "--size", "800"]
SWIN = ["segmenter.py", "speed", "--backbone", "swin-base", "--size", "512", "1024"]
MODELS = {  # our call, and the peer's command
    **{
        f"htc step, {n} objects": (partial(htc_step, n), [*HTC, f"--objects={n}", "--only=train"])
        for n in (20, 500)
    },
    **{
        f"htc inference, {n} detections": (
            partial(htc_inference, n),
            [*HTC, f"--detections={n}", "--only=infer"],
        )
        for n in (100, 500)
    },
    "nightformer step": (
        partial(
            workloads.training_step, "nightformer", workloads.blocks(), backbone=workloads.SWIN_B
        ),
        [*SWIN, "--only=train"],
    ),
    "nightformer inference": (
        partial(inference, "nightformer", 512, 1024, backbone=workloads.SWIN_B),
        [*SWIN, "--only=infer"],
    ),
}
NETWORKS = {
    "cyclegan step at 256": partial(
        workloads.training_step, "cyclegan", workloads.day_and_night(256)
    ),
    "darkening at 800": partial(inference, "cyclegan", 800, 800),
    "enhancer at 800": partial(inference, "enhancer", 800, 800),
}
AP = "mask ap of 60,000 objects"
CALLS = {
    "ours": {name: make for name, (make, _) in MODELS.items()}
    | NETWORKS
    | {AP: partial(mask_ap, False)},
    "peer": {name: partial(plain, make) for name, make in NETWORKS.items()}
    | {AP: partial(mask_ap, True)},
}


def measured(command, threads, **variables):
    variables = os.environ | variables | {"OMP_NUM_THREADS": str(threads)}
    result = subprocess.run(command, env=variables, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr)
    report = json.loads(result.stdout.splitlines()[-1])
    return report | {"s": report.get("s") or report.get("train_step_s") or report["infer_s"]}


def compare(options):
    names = [name for name in (MODELS if options.json else CALLS["ours"]) if options.only in name]
    install = ["bash", options.peers / "install.sh", options.environment]
    python = (
        subprocess.check_output(install, text=True).split()[-1] if MODELS.keys() & names else None
    )
    for name in names:
        ours, peer = ([sys.executable, __file__, side, name] for side in CALLS)
        if name in MODELS:
            script, *words = MODELS[name][1]
            peer = [python, options.peers / script, *words, f"--repeats={REPEATS}"]
        sides = {"ours": partial(measured, ours), "peer": partial(measured, peer)}
        if name in MODELS and not options.json:
            sides["float32"] = partial(measured, ours, TAPETUM_PRECISION="float32")
        rounds = [
            {k: side(options.threads) for k, side in sides.items()} for _ in range(options.rounds)
        ]
        best = {side: min((each[side] for each in rounds), key=lambda x: x["s"]) for side in sides}
        if best["ours"].get("answer") != best["peer"].get("answer"):
            raise SystemExit(f"{name}: the answers differ.")
        row = {"case": name, "ours_s": best["ours"]["s"], "peer_s": best["peer"]["s"]}
        row["ratio"] = row["peer_s"] / row["ours_s"]
        if "float32" in best:
            row["float32_ratio"] = row["peer_s"] / best["float32"]["s"]
        yield row | {f"{side}_gb": best[side]["peak_rss_gb"] for side in ("ours", "peer")}


def main(side, name):
    if side == "ours":
        keep_freed_memory()  # as our commands do
    call, answers = CALLS[side][name](), []
    if name == AP:
        report = {"s": workloads.seconds(lambda: answers.append(call()), 1, warm_ups=0)}
        report["answer"] = f"{answers[0].sum():.9f}"
    else:
        report = {"s": workloads.seconds(call, REPEATS)}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(json.dumps(report | {"peak_rss_gb": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
