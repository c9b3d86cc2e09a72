import numpy as np
import pytest

from tapetum.data.demo import aerial, street

SEEDS = range(40)


@pytest.fixture(scope="module")
def aerial_scenes():
    return [aerial.scene(np.random.default_rng(seed)) for seed in SEEDS]


@pytest.fixture(scope="module")
def street_scenes():
    return [street.scene(np.random.default_rng(seed)) for seed in SEEDS]


def flattened(objects):
    """The (192, 192) map of each object's class plus one, with 0 for the ground."""
    return sum((kind + 1) * mask for kind, mask in objects)


def mean_iou_from_colour(scenes, class_count):
    """Learn each colour's commonest class on half of the scenes, and score it on the rest."""
    images, labels = (np.array(column) for column in zip(*scenes, strict=True))
    colours, half = (images // 16) @ [256, 16, 1], len(scenes) // 2
    votes = np.zeros((16**3, class_count))
    np.add.at(votes, (colours[:half], labels[:half]), 1)
    guess, truth = votes.argmax(1)[colours[half:]], labels[half:]
    pairs = ((guess == kind, truth == kind) for kind in range(class_count))
    return np.mean([(guessed & true).sum() / (guessed | true).sum() for guessed, true in pairs])


@pytest.mark.parametrize(("module", "shape"), [(aerial, (192, 192, 3)), (street, (128, 256, 3))])
def test_the_seed_decides_the_scene(module, shape):
    first, again, other = (module.scene(np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert (first[0].shape, first[0].dtype) == (shape, np.uint8)
    np.testing.assert_equal(first, again)
    assert (first[0] != other[0]).mean() > 0.9


def test_aerial_classes_are_about_balanced(aerial_scenes):
    kinds = [kind for _, objects in aerial_scenes for kind, _ in objects]
    counts = np.bincount(kinds, minlength=len(aerial.CLASSES))
    assert counts.min() > 0.6 * counts.max()


def test_aerial_masks_are_disjoint_and_not_empty(aerial_scenes):
    for _, objects in aerial_scenes:
        masks = np.array([mask for _, mask in objects])
        assert (masks.shape[1:], masks.dtype) == ((192, 192), bool)
        assert masks.sum(0).max() == 1
        assert masks.sum((1, 2)).min() > 100


def test_every_street_pixel_is_labelled_and_every_class_appears(street_scenes):
    labels = np.array([labels for _, labels in street_scenes])
    assert (labels.shape[1:], labels.dtype) == ((128, 256), np.uint8)
    shares = np.bincount(labels.ravel()) / labels.size
    assert len(shares) == len(street.CLASSES)
    assert shares.min() > 0.01


def test_colour_alone_does_not_give_the_class(aerial_scenes, street_scenes):
    aerial_maps = [(image, flattened(objects)) for image, objects in aerial_scenes]
    assert mean_iou_from_colour(aerial_maps, len(aerial.CLASSES) + 1) < 0.35
    assert mean_iou_from_colour(street_scenes, len(street.CLASSES)) < 0.45
