import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import scenes

from tapetum.core.classes import IGNORE, Category
from tapetum.core.viewing import ViewSettings
from tapetum.data.batches import Batches, Source
from tapetum.data.crops import Cropper
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.mask import Mask
from tapetum.data.pictures import Rendered
from tapetum.data.settings import AugmentationSettings

SIZE, AS_IS = (90, 120), ViewSettings()
CLASSES = tuple(Category(n, name) for n, name in enumerate(["red", "green", "blue"]))


def painted():
    """Each object lights its own colour channel. Red and green overlap, and blue is a crowd."""
    pixels, instances = np.zeros((*SIZE, 3), np.uint8), []
    for label, (x, y) in enumerate([(20, 20), (35, 30), (85, 50)]):
        patch = np.tri(30, dtype=bool)
        pixels[y : y + 30, x : x + 30, label] = 255 * patch
        mask = Mask.from_patch(patch, x, y, SIZE)
        instances.append(Instance(label, mask, mask.bounds, crowd=label == 2))
    sample = Sample("a", Rendered(pixels.copy), SIZE, tuple(instances))
    return Dataset("instances", CLASSES, (sample,))


def batches(dataset, seed=0, size=2, histograms=False, fill=False, view=AS_IS, **settings):
    cropper = Cropper(AugmentationSettings(**settings), None if fill else view)
    made = Batches(
        [Source(dataset, focus=cropper.settings.focus)], cropper, seed, histograms=histograms
    )
    return lambda step: made[range(step * size, (step + 1) * size)].to("cpu")


@given(st.integers(0, 10**6), st.sampled_from([(1, 1), (0.5, 2)]))
def test_masks_boxes_and_labels_follow_the_picture(step, zoom):
    batch = batches(painted(), crop=(64, 64), zoom=zoom, symmetry="square", focus=0.5)(step)
    objects = batch.objects
    areas = (objects.boxes[:, 2:] - objects.boxes[:, :2]).prod(1).long().tolist()
    patches = objects.pixels[: sum(areas)].split(areas)
    for picture, (image, labels) in enumerate(zip(batch.images, batch.labels, strict=True)):
        own = [n for n, area in enumerate(areas) if area and objects.pictures[n] == picture]
        rows = [(objects.boxes[n].long(), objects.labels[n], patches[n]) for n in own]
        masks = torch.zeros(3, 64, 64, dtype=torch.bool)
        for (x1, y1, x2, y2), label, pixels in rows:
            masks[label, y1:y2, x1:x2] = patch = pixels.view(y2 - y1, x2 - x1)
            assert all(edge.any() for edge in (patch[0], patch[-1], patch[:, 0], patch[:, -1]))
        assert not (masks[:2] & (image[:2] == 0)).any()
        assert (~masks[:2] & (image[:2] == 1)).sum() < 8  # remnants under 4 pixels are dropped
        assert not masks[2].any() and (labels[image[2] == 1] == IGNORE).all()
        assert (labels[masks[0] & ~masks[1]] == 1).all()


def test_a_batch_depends_on_its_seed_and_step_alone():
    dataset = scenes("masks")
    settings = {"crop": (64, 64), "zoom": (0.5, 2), "jitter": 0.3, "camera": 0.7}
    one, two = batches(dataset, **settings), batches(dataset, **settings)
    earlier = one(4)
    assert torch.equal(one(5).images, two(5).images)
    assert not torch.equal(earlier.images, two(5).images)
    assert not torch.equal(batches(dataset, 1, **settings)(5).images, two(5).images)


def test_an_epoch_shows_each_picture_once():
    batch = batches(scenes("masks", train=6), size=6, symmetry="none")(3)
    assert len(batch.images.flatten(1).unique(dim=0)) == 6


def test_small_pictures_are_padded_or_enlarged():
    padded = batches(painted(), crop=(128, 128))(0)
    assert padded.sizes.tolist() == [[*SIZE]] * 2
    assert (padded.labels[~padded.valid[:, 0]] == IGNORE).all()
    assert batches(painted(), crop=(128, 128), fill=True)(0).valid.all()


def test_whole_pictures_take_the_papers_five_short_sides():
    view = ViewSettings(fit=(80, 133))
    made = batches(painted(), size=1, view=view, zoom=(0.5, 1.5), zoom_levels=5)
    assert {made(step).images.shape[2] for step in range(40)} == {40, 60, 80, 100, 120}
    assert view.factor((50, 1330)) == 0.1


def test_histograms_describe_the_whole_picture():
    counts = batches(painted(), crop=(32, 32), histograms=True)(0).histograms[0]
    lit = painted().train[0].picture.pixels().any(2).sum()
    assert (counts[255], counts[0]) == (lit, 90 * 120 - lit)


def test_the_camera_darkens_only_bright_datasets():
    for kind, darkens in (("masks", True), ("photos", False)):
        plain, shot = (batches(scenes(kind), camera=share)(0).images for share in (0, 1))
        assert (shot.mean() < plain.mean()) == darkens


def test_focus_shows_a_rare_class_of_a_mask():
    labels = np.zeros((400, 400), np.uint8)
    labels[300:320, 40:60] = 1
    sample = Sample(
        "a", Rendered(np.dstack([labels] * 3).copy), (400, 400), class_map=Rendered(labels.copy)
    )
    dataset = Dataset("masks", (Category(0, "road"), Category(1, "cone")), (sample,))
    shown = [
        batches(dataset, size=60, crop=(48, 48), focus=f)(0).labels.amax((1, 2)).sum()
        for f in (0, 1)
    ]
    assert shown[0] < 8 and 20 < shown[1] < 40
