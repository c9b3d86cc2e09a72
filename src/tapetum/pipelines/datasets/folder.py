"""A dataset as ordinary files, which is then read just as a user's would be."""

from tapetum.data.dataset import Dataset
from tapetum.data.writing import write_dataset
from tapetum.pipelines.datasets.files import Located


class DatasetFolder(Located):
    def save(self, data: Dataset) -> None:
        write_dataset(data, self.path)
