import json

import pytest
import torch
from safetensors.torch import save_file
from support import tiny_trainer

from tapetum.core.errors import UserError
from tapetum.models.file import load_model, save_model
from tapetum.models.kinds import CLASS_NAMES


@pytest.mark.parametrize("kind", CLASS_NAMES)
def test_a_saved_model_comes_back_whole(kind, tmp_path):
    trainer = tiny_trainer(kind)
    trainer.step(0, trainer.feeder.load(0))
    save_model(trainer.model, tmp_path / "a.safetensors")
    loaded = load_model(tmp_path / "a.safetensors")
    assert (loaded.settings, loaded.classes) == (trainer.model.settings, trainer.model.classes)
    torch.testing.assert_close(loaded.state_dict(), trainer.model.state_dict(), check_device=False)
    save_model(loaded, tmp_path / "b.safetensors")
    assert (tmp_path / "a.safetensors").read_bytes() == (tmp_path / "b.safetensors").read_bytes()


def test_bad_files_are_named(tmp_path):
    save_model(tiny_trainer("enhancer").model, tmp_path / "cut")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-100])
    (tmp_path / "text").write_text("hello")
    save_file({"x": torch.zeros(1)}, tmp_path / "foreign")
    save_file({"x": torch.zeros(1)}, tmp_path / "future", {"tapetum": json.dumps({"format": 99})})
    causes = {"cut": "damaged", "text": "damaged", "foreign": "not a Tapetum", "future": "newer"}
    for name, cause in causes.items():
        with pytest.raises(UserError, match=f"{name} .*{cause}"):
            load_model(tmp_path / name)
    with pytest.raises(UserError, match=r"no model file .*absent"):
        load_model(tmp_path / "absent")
