from dataclasses import replace

import pytest
import torch
from support import tiny_trainer

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.models.adapting import start_from


def test_htc_keeps_what_it_knew_of_classes_of_the_same_name():
    old = tiny_trainer("htc").model
    classes = [Category(1, "new"), Category(2, old.classes[2].name.upper())]
    new = type(old)(old.settings, classes)
    start_from(new, old)
    theirs, ours = old.state_dict(), new.state_dict()
    assert all(torch.equal(ours[k], theirs[k]) for k in ours if ours[k].shape == theirs[k].shape)
    for name, (rows, old_rows) in {
        "cascade.box_heads.2.logits.weight": ([1, 2], [2, 4]),  # the background is last
        "cascade.mask_heads.0.predictor.2.weight": ([1], [2]),
        "semantic.logits.weight": ([0, 2], [0, 3]),
    }.items():
        assert torch.equal(ours[name][rows], theirs[name][old_rows])


def test_reordered_classes_give_the_same_scores_reordered():
    old, images = tiny_trainer("nightformer").model.eval(), torch.rand(1, 3, 64, 64)
    new = type(old)(old.settings, old.classes[::-1]).eval()
    start_from(new, old)
    assert torch.allclose(new.predict(images).flip(1), old.predict(images), atol=1e-4)


@pytest.mark.parametrize("normalised", [False, True])
def test_a_stored_htc_is_fine_tuned_with_its_own_norms(normalised):
    old = tiny_trainer("htc", network={"normalised": normalised}).model
    new = tiny_trainer("htc", start=old, network={"normalised": not normalised}).model
    torch.testing.assert_close(new.state_dict(), old.state_dict())


def test_another_network_is_refused():
    old = tiny_trainer("htc").model
    with pytest.raises(UserError, match="no weights that fit"):
        start_from(type(old)(replace(old.settings, width=16), old.classes), old)
