"""How reading and predicting grow with their input. Each command runs in a process of its own.

python benchmarks/scaling.py WORK pictures COUNT       check and prepare that many small pictures
python benchmarks/scaling.py WORK survey COUNT MINUTES a whole run on photos of 20 megapixels
python benchmarks/scaling.py WORK scene SIDE MODEL     predict on a GeoTIFF
python benchmarks/scaling.py WORK mosaic MODEL DATASET tiled scores against each picture's alone
python benchmarks/scaling.py WORK onnx MODEL           onnxruntime against PyTorch
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from PIL import Image

import tapetum
from tapetum.data.demo import aerial


def measured(title, *command, folder=None):
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    seconds, busy = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(
        f"{title}: {seconds:.0f} s, {busy:.0f} s of CPU, {usage.ru_maxrss / 2**20:.2f} GB",
        flush=True,
    )


def write_coco(file, names, size, polygons):
    images = [
        {"id": n, "file_name": x, "height": size[0], "width": size[1]} for n, x in enumerate(names)
    ]
    annotations = [
        {"id": len(names) * place + n, "image_id": n, "category_id": 1, "segmentation": [polygon]}
        for n in range(len(names))
        for place, polygon in enumerate(polygons)
    ]
    document = {
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": "roof"}],
    }
    file.write_text(json.dumps(document))


def square(x, y, side):
    return [x, y, x + side, y, x + side, y + side, x, y + side]


def pictures(work, count):
    """Of 64 pixels, with five objects each and no split."""
    (data := work / f"pictures{count}").mkdir(parents=True)
    names, rng = [f"{n}.jpg" for n in range(int(count))], np.random.default_rng(0)
    for name in names:
        Image.fromarray(rng.integers(0, 256, (64, 64, 3), np.uint8)).save(data / name)
    write_coco(data / "labels.json", names, (64, 64), [square(12 * n, 20, 10) for n in range(5)])
    measured(f"check of {count}", "tapetum", "check", data)
    home = work / f"workspace{count}"
    measured("init", "tapetum", "init", home, "--instances", data, "--size", "tiny")
    measured("prepare", "dvc", "repro", "prepare_instances", folder=home)


def write_survey(work, count):
    """Lines of 20 photos, 30 m apart, with 60 bright squares in each."""
    size, rng = (3648, 5472), np.random.default_rng(0)
    corners, names = (
        rng.integers(0, 3500, (60, 2)).tolist(),
        [f"DJI_{n:04}.JPG" for n in range(int(count))],
    )
    grain = rng.integers(0, 24, (*size, 3), np.uint8)
    for folder in ("day", "night"):
        (work / folder).mkdir(parents=True)
    for number, name in enumerate(names):
        ground = Image.fromarray(rng.integers(30, 150, (57, 86, 3), np.uint8)).resize(size[::-1], 0)
        pixels, exif = np.asarray(ground) + grain, Image.Exif()
        for x, y in corners:
            pixels[y : y + 40, x : x + 40] = 230
        north, east = ((0.0, 1.0, float(step)) for step in divmod(number, 20))
        exif.get_ifd(0x8825).update({1: "N", 2: north, 3: "E", 4: east})
        Image.fromarray(pixels).save(work / "day" / name, quality=90, exif=exif)
        if number < 10:
            Image.fromarray(pixels[::-1] // 8).save(work / "night" / name, quality=90)
    write_coco(work / "day/labels.json", names, size, [square(x, y, 40) for x, y in corners])


def survey(work, count, minutes):
    if not (work / "day").exists():
        write_survey(work, count)
    given = ["--instances", work / "day", "--night", work / "night", "--minutes", minutes]
    measured("check", "tapetum", "check", work / "day")
    measured("init", "tapetum", "init", work / "survey", *given)
    for stages in ("prepare_*", "darken_*", "train_*", "evaluate_*", "publish"):
        measured(stages, "dvc", "repro", "--glob", stages, folder=work / "survey")


def scene(work, side, model):
    """A patchwork of generated aerial scenes."""
    side, file = int(side), work / f"scene{side}.tif"
    if not file.exists():
        work.mkdir(parents=True, exist_ok=True)
        cells = [aerial.scene(np.random.default_rng(n))[0] for n in range(16)]
        block = np.concatenate([np.concatenate(cells[n : n + 4], 1) for n in (0, 4, 8, 12)])
        band = np.moveaxis(np.tile(block, (1, side // len(block) + 1, 1))[:, :side], -1, 0)
        grid = {"crs": "EPSG:32633", "transform": Affine(0.3, 0, 500_000, 0, -0.3, 5_000_000)}
        layout = {"dtype": "uint8", "tiled": True, "compress": "jpeg"}
        with (
            rasterio.Env(GDAL_CACHEMAX=64),
            rasterio.open(file, "w", "GTiff", side, side, 3, **grid, **layout) as out,
        ):
            for top in range(0, side, len(block)):
                out.write(
                    band[:, : side - top], window=((top, min(side, top + len(block))), (0, side))
                )
    out = work / f"found-{side}-{time.time_ns()}"
    measured(f"{side} px", sys.executable, __file__, work, "timed_predict", model, file, out)


def timed_predict(work, model, file, out):
    """The command itself, with a clock on the network, and one on the files."""
    from tapetum.commands.app import main
    from tapetum.data.rasters import Raster
    from tapetum.inference import outputs, predictor

    seconds = {"network": 0.0, "files": 0.0, "all": 0.0}

    def clock(owner, name, key):
        def clocked(*arguments, call=getattr(owner, name), **options):  # noqa: B008
            started = time.perf_counter()
            try:
                return call(*arguments, **options)
            finally:
                seconds[key] += time.perf_counter() - started

        setattr(owner, name, clocked)

    (
        clock(predictor.Predictor, "_detect", "network"),
        clock(predictor.Predictor, "_scores", "network"),
    )
    clock(Raster, "read", "files"), clock(outputs.Outputs, "of_result", "files")
    clock(outputs.Outputs, "of_scene", "all")
    sys.argv = ["tapetum", "predict", model, file, "--out", out]
    try:
        main()
    finally:
        shares = {key: f"{value / seconds['all']:.0%}" for key, value in seconds.items()}
        print(f"{seconds['all']:.0f} s on the scene, of which {shares}", file=sys.stderr)


def mosaic(work, model, path, ignore=None):
    """Validation pictures in a grid, each padded to the largest's size."""
    from tapetum.data.dataset import Sample
    from tapetum.data.mask import Mask
    from tapetum.data.pictures import Rendered
    from tapetum.inference import scoring

    predictor = tapetum.load(model)
    dataset = scoring.read_for_scoring(predictor, Path(path), ignore and int(ignore))
    count = int(len(dataset.scored) ** 0.5)
    samples = dataset.scored[: count**2]
    height, width = np.max([sample.size for sample in samples], 0).tolist()
    size, instances = (count * height, count * width), []
    pixels, labels = np.zeros((*size, 3), np.uint8), np.full(size, 255, np.uint8)
    for sample, (top, left) in zip(
        samples, product(range(0, size[0], height), range(0, size[1], width)), strict=True
    ):
        place = np.s_[top : top + sample.size[0], left : left + sample.size[1]]
        pixels[place] = sample.picture.pixels()
        labels[place] = sample.class_map.values() if sample.class_map else 255
        for each in sample.instances:
            x, y = np.add(each.mask.bounds[:2], (left, top))
            mask = Mask.from_patch(each.mask.patch(), x, y, size)
            instances.append(replace(each, mask=mask, box=tuple(np.add(each.box, (left, top) * 2))))
    whole = Sample("mosaic", Rendered(pixels.view), size, tuple(instances), Rendered(labels.view))
    settings = predictor.model.settings
    for title, scored in {"alone": samples, f"a mosaic of {size}": (whole,)}.items():
        if predictor.kind == "htc" and len(scored) == 1:  # as many detections in all as before
            find, most = predictor.find, settings.detections * len(samples)
            scores = scoring.score_by_darkness(
                lambda pixels, find=find, most=most: find(pixels, most),
                lambda most=most: scoring.InstanceScorer(dataset.classes, scoring.Protocol(most)),
                replace(dataset, val=scored),
                [0],
            )
        else:
            scores = scoring.evaluate(predictor, replace(dataset, val=scored))
        print(title, {key: round(scores[key], 3) for key in ("mask_ap", "miou") if key in scores})


def onnx(work, model):
    import onnxruntime
    import workloads

    file, predictor = work / f"{Path(model).stem}.onnx", tapetum.load(model)
    if not file.exists():
        measured("export", "tapetum", "export", model, "--out", file)
    image = np.tile(aerial.scene(np.random.default_rng(0))[0], (3, 3, 1))[:512, :512].copy()
    session = onnxruntime.InferenceSession(file)
    calls = {
        "onnxruntime": lambda: session.run(None, {"image": image}),
        "PyTorch": lambda: predictor.predict(image),
    }
    print({name: f"{workloads.seconds(call, 9):.3f} s" for name, call in calls.items()})


if __name__ == "__main__":
    globals()[sys.argv[2]](Path(sys.argv[1]).resolve(), *sys.argv[3:])
