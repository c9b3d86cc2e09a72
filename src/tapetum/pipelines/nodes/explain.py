"""Draw what a NightFormer sees."""

from PIL import Image

from tapetum.data.dataset import Dataset
from tapetum.data.scenes import resize
from tapetum.inference.drawing import spread
from tapetum.inference.explaining import prototype_sheet, texture_sheet
from tapetum.inference.predictor import Predictor
from tapetum.models.model import Model


def explain(model: Model, dataset: Dataset) -> tuple[Image.Image, Image.Image]:
    pictures = [
        resize(sample.picture.pixels(), model.settings.factor(sample.size))
        for sample in spread(dataset.scored, 4)
    ]
    return texture_sheet(pictures), prototype_sheet(Predictor(model).model, pictures)
