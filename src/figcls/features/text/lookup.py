"""Look up all the tokens of a text at once. A Python dict, asked token by token, takes several times as long."""

import threading
from collections.abc import Callable
from functools import lru_cache
from itertools import chain

import numpy as np

MOST_TOKENS = 2**18
"""So many distinct tokens are remembered."""
NOTHING = -1
_SHORT = 3000
"""In fewer characters, the table would not make up for NumPy's many calls."""
_SLOT_BITS, _LONGEST = 19, 16
_IS_SOLID = bytes(code > 127 or not chr(code).isspace() for code in range(256))
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


class Lookup:
    """Remembers what `columns_of` gives for each token, which is what lies between ASCII spaces. Threads may share it.

    Most tokens fit into two 64-bit numbers and have at most one column. Those are kept in a hash table that NumPy can
    ask for all of them together. The others, and those whose slot is taken, are asked for one by one.
    """

    def __init__(self, columns_of: Callable[[str], list[int]]) -> None:
        self._columns_of = lru_cache(MOST_TOKENS)(columns_of)
        self._keys = np.zeros((2, 2**_SLOT_BITS), np.uint64)
        self._columns = np.zeros(2**_SLOT_BITS, np.int32)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[object]]:
        """A copy starts empty, since a lock cannot be copied."""
        return Lookup, (self._columns_of.__wrapped__,)

    def find(self, text: str) -> np.ndarray:
        """The columns of all the text's tokens, in reading order."""
        if len(text) < _SHORT:
            return np.fromiter(chain.from_iterable(map(self._columns_of, text.split())), np.int32)
        data = b" " + text.encode(errors="replace") + b" " * _LONGEST
        solid = np.frombuffer(data.translate(_IS_SOLID), bool)
        edges = np.flatnonzero(solid[1:] != solid[:-1]) + 1
        starts, lengths = edges[::2], edges[1::2] - edges[::2]
        eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))  # the eight bytes from each place
        low = eights[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        high = eights[starts + 8] & _FIRST_BYTES.take(lengths - 8, mode="clip")
        slots = ((low * _MIXERS[0] + high * _MIXERS[1]) >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        with self._lock:
            columns = self._columns.take(slots)
            is_known = (self._keys[0].take(slots) == low) & (self._keys[1].take(slots) == high) & (low != 0)
        asked = np.flatnonzero(~is_known | (lengths > _LONGEST))
        spans = zip(starts[asked].tolist(), edges[1::2][asked].tolist(), strict=True)
        answers = [self._columns_of(data[start:end].decode()) for start, end in spans]
        sizes = np.fromiter(map(len, answers), np.intp, len(answers))
        columns[asked] = [own[0] if own else NOTHING for own in answers]

        new = asked[(sizes < 2) & (lengths[asked] <= _LONGEST)]
        with self._lock:
            new = new[self._keys[0].take(slots[new]) == 0]  # the first to come keeps a slot, and is likely the commoner
            new = new[np.unique(slots[new], return_index=True)[1]]
            self._keys[:, slots[new]], self._columns[slots[new]] = (low[new], high[new]), columns[new]

        if further := [column for own in answers for column in own[1:]]:
            columns = np.insert(columns, np.repeat(asked + 1, (sizes - 1).clip(0)), further)
        return columns[columns != NOTHING]
