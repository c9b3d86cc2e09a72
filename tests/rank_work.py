"""Work that gives the same results on one rank as on two. Spawned ranks import it."""

import json
from dataclasses import replace
from unittest.mock import patch

import torch
from support import scenes, tiny_trainer

from tapetum.inference.predictor import Predictor
from tapetum.inference.scoring import evaluate
from tapetum.pipelines.nodes.darken import darken

FROZEN = {"frozen_norm": True}  # batch norm sees one rank's pictures, so its maths would differ
NETWORKS = {
    "cyclegan": {"cycle_weight": 0, "identity_weight": 1},  # a new cycle's error is all rounding
    "enhancer": {},
    "htc": {"backbone": FROZEN, "enhancer": {"width": 4}},
    "nightformer": {"backbone": FROZEN, "texture_encoder": FROZEN},
}


def by_place(shape, device):
    """In place of random sampling, which differs between ranks."""
    return torch.linspace(0.9, 0.1, shape[-1], device=device).expand(shape)


def one_picture_empty():
    dataset = scenes("instances", train=2, val=3)
    return replace(dataset, train=(dataset.train[0], replace(dataset.train[1], instances=())))


def trained(kind, folder):
    training = {"steps": 3, "batch": 2, "optimizer": "sgd", "rate": 0.01, "warmup": 0, "clip": 1}
    dataset = one_picture_empty() if kind == "htc" else scenes("masks", val=3)
    augmentation = {"focus": 0, "camera": 0} | (
        {"crop": None, "zoom": [1, 1]} if kind == "htc" else {}
    )
    trainer = tiny_trainer(
        kind, dataset, network=NETWORKS[kind], training=training, augmentation=augmentation
    )
    start = {name: value.clone() for name, value in trainer.model.state_dict().items()}
    with patch("torch.rand", by_place if kind == "htc" else torch.rand):
        curve = trainer.fit(folder / f"{kind}.pt", len)
    moves = [(value - start[name]).flatten() for name, value in trainer.model.state_dict().items()]
    return {"losses": [row["loss"] for row in curve], "moves": torch.cat(moves)}


def everything(rank, folder):
    results = {kind: trained(kind, folder) for kind in NETWORKS}
    for kind, labels in {"htc": "instances", "nightformer": "masks", "enhancer": "masks"}.items():
        dataset, predictor = scenes(labels, val=3), Predictor(tiny_trainer(kind).model)
        if kind == "htc":  # an untrained one scores 0, however its pictures are shared out
            truth = {sample.picture.pixels().tobytes(): sample.instances for sample in dataset.val}
            predictor.find = lambda pixels, most, truth=truth: truth[pixels.tobytes()][1:]
        results[f"{kind} scores"] = json.dumps(evaluate(predictor, dataset))
    dark = darken(scenes("masks", train=3), tiny_trainer("cyclegan").model, folder, {})
    results["dark pictures"] = [sample.picture.encoded() for sample in dark.samples]
    if rank == 0:
        torch.save(results, folder / "results.pt")
