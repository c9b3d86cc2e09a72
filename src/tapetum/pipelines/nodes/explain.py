"""Draw what a NightFormer sees."""

from PIL import Image

from tapetum.data.dataset import Dataset
from tapetum.data.pictures import resize
from tapetum.inference.explaining import prototype_sheet, texture_sheet
from tapetum.inference.predictor import Predictor
from tapetum.inference.sheets import spread
from tapetum.models.model import Model


def explain(model: Model, dataset: Dataset) -> tuple[Image.Image, Image.Image]:
    pictures = [
        resize(sample.picture.pixels(), model.settings.factor(sample.size))
        for sample in spread(dataset.scored)
    ]
    return texture_sheet(pictures), prototype_sheet(Predictor(model).model, pictures)
