"""Figures decoded once into a file, and served from it a batch at a time."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from lightning.pytorch import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from figcls.data.figure import Figure
from figcls.data.images.views import View, open_views
from figcls.runtime.console import progress
from figcls.runtime.files import atomic_file
from figcls.runtime.threads import in_threads


class Pixels(Dataset):
    """Indices (B,) -> uint8 images (B, 3, S, S), channels last, and labels (B,), from a memory-mapped file.

    A GPU with memory to spare holds all the images, and so never waits for a batch.
    """

    def __init__(self, path: Path, size: int | None, labels: Tensor, device: torch.device) -> None:
        self.images = torch.from_numpy(np.memmap(path, np.uint8, "r+")).view(len(labels), size or -1, size or -1, 3)
        if device.type == "cuda" and self.images.nbytes < torch.cuda.mem_get_info(device)[0] // 4:
            self.images = self.images.to(device)
        self.labels = labels

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        images = self.images.index_select(0, indices.to(self.images.device))
        return images.permute(0, 3, 1, 2), self.labels[indices]


class Batches(Sampler):
    """One rank's share of each batch of an epoch. All ranks take the same number of steps.

    Batches are of nearly equal size, so that no short last one jolts the weights or breaks batch norm. With a `seed`
    they are shuffled, and a few figures are repeated to fill every rank's share. Without one, each figure comes
    exactly once, and a share may be empty.
    """

    def __init__(self, indices: Tensor, batch_size: int, rank: int, ranks: int, seed: int | None = None) -> None:
        self.indices, self.rank, self.ranks, self.seed = indices, rank, ranks, seed
        self.share = max(2, math.ceil(len(indices) / ranks))
        self.steps = min(math.ceil(len(indices) / batch_size), self.share // 2)
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Tensor]:
        order = self.indices
        if self.seed is not None:
            shuffled = np.random.default_rng([self.seed, self.epoch]).permutation(order.numpy())
            order = torch.from_numpy(np.resize(shuffled, self.share * self.ranks))
        yield from order[self.rank :: self.ranks].tensor_split(self.steps)


class PixelData(LightningDataModule):
    """The training figures, then the validation figures, in the one file `path`."""

    def __init__(
        self,
        train: Sequence[Figure],
        val: Sequence[Figure],
        classes: list[str],
        view: View,
        batch_size: int,
        path: Path,
        seed: int,
    ) -> None:
        super().__init__()
        self.prepare_data_per_node = False
        self.pixels: Pixels | None = None
        self.figures = [*train, *val]
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(classes)}
        self.labels = torch.tensor([numbers[figure.label] for figure in self.figures])
        self.train, self.val = torch.arange(len(self.figures)).split([len(train), len(val)])
        self.view, self.batch_size, self.path, self.seed = view, batch_size, path, seed

    def prepare_data(self) -> None:
        if self.path.exists():
            return
        with (
            atomic_file(self.path) as temporary,
            temporary.open("wb") as file,
            progress("Decoding figures", len(self.figures)) as advance,
        ):
            for pixels in in_threads(self._decode, self.figures):
                file.write(pixels)
                advance(1)

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        self.pixels = Pixels(self.path, self.view.size, self.labels, self.trainer.strategy.root_device)

    def close(self) -> None:
        """Unmap the file, which Windows could not otherwise delete. The trainer's loaders outlive the training."""
        if self.pixels is not None:
            self.pixels.images = torch.empty(0)

    def train_dataloader(self) -> DataLoader:
        return self._loader(self.train, self.seed)

    def val_dataloader(self) -> DataLoader | list:
        return self._loader(self.val, None) if len(self.val) else []

    def _decode(self, figure: Figure) -> bytes:
        assert figure.image is not None
        return open_views(figure.image, [self.view])[self.view].permute(1, 2, 0).numpy().tobytes()

    def _loader(self, indices: Tensor, seed: int | None) -> DataLoader:
        assert self.trainer is not None and self.pixels is not None
        return DataLoader(
            self.pixels,
            batch_size=None,
            sampler=Batches(indices, self.batch_size, self.trainer.global_rank, self.trainer.world_size, seed),
            generator=torch.Generator(),  # or starting an epoch would draw from the generator that augments
        )
