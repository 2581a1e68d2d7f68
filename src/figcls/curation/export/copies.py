"""Of the pictures that are copies of each other, find the best. Training groups figures by the same thumbnails."""

from collections.abc import Iterator

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from figcls.data.images.views import render
from figcls.data.tables import NewList
from figcls.features.copies import SIDE, find_originals
from figcls.features.fingerprint import HASH_BYTES, Fingerprint, fingerprint_of


class Copies:
    """The thumbnails so far. They lie on disk, as those of 100,000 pictures take 400 MB."""

    def __init__(self, new_list: NewList) -> None:
        self._thumbnails = new_list()
        self._distinct: dict[bytes, int] = {}
        self._added: list[int] = []

    def fingerprint(self, image: Image.Image) -> bytes:
        """A hash of the pixels, then a grey thumbnail. Several threads may call this."""
        return fingerprint_of(render(image, Fingerprint.view).numpy())

    def add(self, print_: bytes) -> None:
        place = self._distinct.setdefault(print_[:HASH_BYTES], len(self._thumbnails))
        if place == len(self._thumbnails):
            self._thumbnails.append(print_[HASH_BYTES:])
        self._added.append(place)

    def sets(self) -> Iterator[int]:
        """A number for each picture that was added, the same for all its copies."""
        return map(find_originals(self).tolist().__getitem__, self._added) if self._added else iter(())

    def __len__(self) -> int:
        return len(self._thumbnails)

    def __getitem__(self, rows: Tensor) -> Tensor:
        pixels = bytearray().join(map(self._thumbnails.__getitem__, rows.flatten().tolist()))
        return torch.from_numpy(np.frombuffer(pixels, np.uint8).reshape(*rows.shape, SIDE, SIDE))
