"""A trained model."""

from tapetum.models.file import load_model, save_model
from tapetum.models.model import Model
from tapetum.pipelines.datasets.files import Located


class ModelFile(Located):
    def load(self) -> Model:
        return load_model(self.path)

    def save(self, data: Model) -> None:
        save_model(data, self.path)
