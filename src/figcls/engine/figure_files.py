"""The files that a machine must see to read a figure."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from figcls.data.figure import Figure
from figcls.data.images.crops import split_crop


def files_of(figure: Figure) -> Iterator[Path]:
    """Those of its picture and its text. A picture may be a box of a file, or lie in a shard."""
    for path in (figure.image, figure.fulltext_file):
        if isinstance(path, Path):
            whole = split_crop(path)[0]
            yield next(filter(os.path.isfile, chain([whole], whole.parents)), whole)
