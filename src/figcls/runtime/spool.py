"""A list that lies on disk, so that memory does not grow with its items."""

import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(Sequence[Item]):
    """Items are appended, and read back as copies. Its file has no name, and only this process writes or reads it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._offsets = array("q", [0])
        self._lock = threading.Lock()
        self.close = weakref.finalize(self, self._file.close)

    def append(self, item: Item) -> None:
        data = pickle.dumps(item)
        with self._lock:
            if self._file.tell() != self._offsets[-1]:
                self._file.seek(self._offsets[-1])
            self._file.write(data)
            self._offsets.append(self._offsets[-1] + len(data))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index := range(len(self))[index], range):
            return [self[row] for row in index]
        with self._lock:
            self._file.seek(self._offsets[index])
            data = self._file.read(self._offsets[index + 1] - self._offsets[index])
        return pickle.loads(data)
