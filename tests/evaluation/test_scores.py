import json
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import noise, scenes
from torchmetrics.functional import image as reference

from tapetum.core.classes import Category
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.mask import Mask
from tapetum.data.pictures import Rendered
from tapetum.data.reading import read_dataset
from tapetum.data.writing import coco_document
from tapetum.evaluation.darkness import score_by_darkness
from tapetum.evaluation.fidelity import FidelityScorer, psnr, ssim
from tapetum.evaluation.instances import InstanceScorer
from tapetum.evaluation.protocols import PROTOCOLS, Protocol
from tapetum.evaluation.semantic import SemanticScorer


def guesses(sample, rng):
    """Shifted, sometimes mislabelled, copies of the truth."""
    for each in sample.instances * 2:
        patch = each.mask.patch()
        x, y = (each.mask.bounds[:2] + rng.integers(-3, 4, 2)).clip(0, 192 - np.flip(patch.shape))
        mask = Mask.from_patch(patch, x, y, sample.size)
        label = each.label if rng.random() < 0.8 else int(rng.integers(4))
        yield Instance(label, mask, mask.bounds, score=rng.random())


def scores_of(dataset, predictions, most=100):
    scorer = InstanceScorer(dataset.classes, Protocol(most))
    for sample, prediction in zip(dataset.train, predictions, strict=True):
        scorer.add(sample, prediction)
    return scorer.scores()


@pytest.mark.parametrize(("prefix", "field"), [("box", "bbox"), ("mask", "segmentation")])
def test_ap_equals_pycocotools(prefix, field):
    def with_crowd(sample):
        first, *others = sample.instances
        return replace(sample, instances=(replace(first, crowd=True), *others))

    dataset, rng = scenes("instances", 20, 0).map(with_crowd), np.random.default_rng(0)
    found = [list(guesses(sample, rng)) for sample in dataset.train]
    truth = COCO()
    truth.dataset = coco_document(
        [(s.name, s.size, s.instances) for s in dataset.train], dataset.classes
    )
    truth.createIndex()
    listings = [("", (192, 192), each) for each in found]
    results = coco_document(listings, dataset.classes, scored=True)["annotations"]
    kept = ("image_id", "category_id", "score", field)
    results = truth.loadRes([{key: each[key] for key in kept} for each in results])
    theirs = COCOeval(truth, results, field[:4])
    theirs.evaluate(), theirs.accumulate(), theirs.summarize()

    ours = scores_of(dataset, found)
    names = ("ap", "ap50", "ap75", "ap_small")
    assert [ours[f"{prefix}_{name}"] for name in names] == pytest.approx(theirs.stats[:4], abs=1e-9)
    assert 0.05 < ours[f"{prefix}_ap"] < 0.9 and ours[f"{prefix}_ap_large"] is None
    by_class = [each[f"{prefix}_ap"] for each in ours["by_class"].values()]
    assert by_class == pytest.approx(theirs.eval["precision"][..., 0, -1].mean((0, 1)))


def test_ap_reproduces_cocos_reference_scores(real_data):
    folder = real_data / "exports" / "coco_crowd"
    truth = COCO(folder / "instances_val2014_100.json")
    found = json.loads((folder / "instances_val2014_fakesegm100_results.json").read_bytes())
    classes = [Category(each["id"], each["name"]) for each in truth.dataset["categories"]]
    labels = {category.id: label for label, category in enumerate(classes)}

    def instance(each):
        mask = Mask.from_rle(truth.annToRLE(each))
        crowd, score = bool(each.get("iscrowd")), each.get("score", 1)
        return Instance(
            labels[each["category_id"]], mask, mask.bounds, crowd, score, each.get("area")
        )

    scorer = InstanceScorer(classes, PROTOCOLS["coco"])
    for number, image in sorted(truth.imgs.items()):
        objects = tuple(map(instance, truth.imgToAnns[number]))
        sample = Sample(str(number), None, (image["height"], image["width"]), objects)
        scorer.add(sample, [instance(each) for each in found if each["image_id"] == number])
    scores = scorer.scores()
    names = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large")
    published = re.findall(r"= (0\.\d+)$", (folder / "val2014_fake_eval_res.txt").read_text(), re.M)
    assert [f"{scores[f'mask_{name}']:.3f}" for name in names] == published[:6]


def test_the_devkits_protocol_has_its_own_cap_and_bands():
    def square(x, y, side):
        mask = Mask.from_patch(np.ones((side, side), bool), x, y, (800, 800))
        return Instance(0, mask, mask.bounds)

    specks = [square(10 * (n % 50), 10 * (n // 50), 5) for n in range(300)]
    objects = (square(0, 100, 100), *specks)
    scores = {}
    for name, protocol in PROTOCOLS.items():
        scorer = InstanceScorer([Category(1, "car")], protocol)
        scorer.add(Sample("a", None, (800, 800), objects), objects)
        scores[name] = [scorer.scores()[f"mask_ap{band}"] for band in ("", "_small", "_large")]
    assert scores["isaid"] == [1, 1, None]  # the specks are in no band
    assert scores["coco"] == pytest.approx([34 / 101, 34 / 101, 1])


def test_perfect_absent_and_false_detections():
    dataset = scenes("instances", 2, 0)
    first, second = dataset.train
    assert scores_of(dataset, [first.instances, second.instances])["mask_ap"] == pytest.approx(1)
    assert scores_of(dataset, [[], []])["mask_ap"] == 0
    with_empty = replace(dataset, train=(first, replace(first, instances=())))
    false = [replace(each, score=2) for each in first.instances]
    assert scores_of(with_empty, [first.instances, false])["mask_ap"] == pytest.approx(0.5)


def test_miou_pools_pixels_and_skips_void_and_absent_classes():
    scorer = SemanticScorer(Dataset("masks", tuple(Category(n, "abcd"[n]) for n in range(4)), ()))
    for truth, prediction in (([0, 0, 0, 255], [0, 0, 1, 3]), ([1, 1, 1, 0], [1, 1, 2, 0])):
        sample = Sample("", None, (1, 4), class_map=Rendered(np.array([truth], np.uint8).copy))
        scorer.add(sample, np.array([prediction], np.uint8))
    scores = scorer.scores()
    assert [each["iou"] for each in scores["by_class"].values()] == [3 / 4, 2 / 4, 0, None]
    assert (scores["miou"], scores["classes_averaged"]) == (pytest.approx(1.25 / 3), 3)


def test_psnr_and_ssim_equal_torchmetrics():
    pictures = noise(), noise() // 2 + noise(seed=1) // 4
    x, y = (torch.tensor(each).permute(2, 0, 1)[None] / 255 for each in pictures)
    _, each_pixel = reference.structural_similarity_index_measure(
        x, y, data_range=1, return_full_image=True
    )
    assert ssim(*pictures) == pytest.approx(each_pixel[..., 5:-5, 5:-5].mean().item(), abs=1e-4)
    assert psnr(*pictures) == pytest.approx(
        reference.peak_signal_noise_ratio(x, y, 1.0).item(), abs=1e-3
    )


def test_lols_dark_pictures_score_as_published(real_data):
    pairs = read_dataset(real_data / "lol/eval15", "pairs")
    scores = score_by_darkness(lambda pixels: pixels, FidelityScorer, pairs, [0])
    assert (round(scores["psnr"], 2), round(scores["ssim"], 3)) == (7.77, 0.195)


def test_the_first_level_leads_and_dark_levels_are_marked_simulated():
    scores = score_by_darkness(lambda pixels: pixels, FidelityScorer, scenes("masks"), [4, 0, 2])
    levels = scores["by_darkness"]
    assert scores["psnr"] == levels["4"]["psnr"] < levels["2"]["psnr"] < levels["0"]["psnr"] == 100
    assert [level["simulated"] for level in levels.values()] == [True, False, True]
    assert scores["dark_share"]["psnr"] == pytest.approx(
        (scores["psnr"] + levels["2"]["psnr"]) / 200
    )


def test_confusion_counts_hits_mixups_misses_and_false_finds():
    def box(x, label, **more):
        mask = Mask.from_patch(np.ones((10, 10), bool), x, 0, (10, 100))
        return Instance(label, mask, mask.bounds, **more)

    scorer = InstanceScorer([Category(1, "car"), Category(2, "van")], Protocol(100))
    truth = box(0, 0), box(20, 0), box(40, 1), box(80, 1, crowd=True)
    found = box(1, 0), box(20, 1), box(60, 0), box(80, 1), box(40, 1, score=0.2)
    scorer.add(Sample("good", None, (10, 100), truth[:1]), found[:1])
    scorer.add(Sample("bad", None, (10, 100), truth), found)
    scores = scorer.scores()
    assert scores["confusion"] == [[2, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert scores["worst"] == [{"name": "bad", "score": 0.3333}, {"name": "good", "score": 1}]
