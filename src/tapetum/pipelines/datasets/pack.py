"""A prepared dataset. Loading reads its index, and gives lazy handles on its pictures."""

from tapetum.data.dataset import Dataset
from tapetum.data.pack import read_pack, write_pack
from tapetum.pipelines.datasets.files import Located


class Pack(Located):
    def load(self) -> Dataset:
        return read_pack(self.path)

    def save(self, data: Dataset) -> None:
        write_pack(data, self.path)
