"""One row of features a figure: from the cache where it is there, and else computed once and cached."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from figcls.console import Advance, progress
from figcls.data.figure import Figure
from figcls.errors import ImageError
from figcls.features.base import Extractor
from figcls.features.cache import RowCache
from figcls.features.cores import side_by_side, threads_for
from figcls.features.digests import digest_of, image_digests
from figcls.features.workers import BATCH, Job, Result

SAVE_EVERY, MOST_UNSAVED = 0.5, 512  # seconds, rows
"""Each write to a cache waits for the disk, so rows are gathered first. A long write would leave a GPU waiting."""

Runner = Callable[[list[Job]], Iterator[Result]]


def image_rows(
    figures: Sequence[Figure], caches: dict[str, RowCache], runner: Runner, errors: list[str | None], advance: Advance
) -> dict[str, Tensor]:
    """The matrix of each cache's extractor, unless no image can be read. `runner` computes what the caches lack.

    The cause of each zero row goes in `errors`, and `advance` counts the figures that are done.
    """
    places: dict[str, list[int]] = defaultdict(list)
    for index, digest in enumerate(image_digests(figures)):
        if isinstance(digest, ImageError):
            errors[index] = str(digest)
        else:
            places[digest].append(index)

    matrices: dict[str, np.ndarray] = {}

    def fill(name: str, digest: str, row: np.ndarray) -> None:
        if name not in matrices:
            matrices[name] = np.zeros((len(figures), len(row)), row.dtype)
        for index in places[digest]:
            matrices[name][index] = row

    wanted = {digest: list(caches) for digest in places}
    for name, cache in caches.items():
        for digest, row in cache.get(places):
            fill(name, digest, row)
            wanted[digest].remove(name)
    sources = {digest: cast(Path | Image.Image, figures[indices[0]].image) for digest, indices in places.items()}
    jobs = [Job(digest, sources[digest], names) for digest, names in wanted.items() if names]
    advance(len(figures) - sum(len(places[job.digest]) for job in jobs))
    for result in _saved(runner(jobs), caches):
        for name, rows in result.rows.items():
            for digest, row in rows.items():
                fill(name, digest, row)
        for digest, cause in result.errors.items():
            for index in places[digest]:  # copies of a bad file fail alike, each under its own name
                errors[index] = cause.replace(str(sources[digest]), str(figures[index].image))
        advance(sum(len(places[digest]) for digest in result.digests))
    return {name: torch.from_numpy(matrix) for name, matrix in matrices.items()}


def text_rows(extractor: Extractor, texts: list[str], cache: RowCache, device: torch.device) -> Tensor:
    digests = {text: digest_of(text.encode(errors="replace")) for text in dict.fromkeys(texts)}
    rows = dict(cache.get(digests.values()))
    missing, size = [text for text, digest in digests.items() if digest not in rows], BATCH[device.type]

    def run(batch: list[str]) -> Result:
        block = extractor(batch).detach().cpu().to_dense().float().numpy()
        return Result({"text": dict(zip(map(digests.__getitem__, batch), block, strict=True))})

    batches = [missing[start : start + size] for start in range(0, len(missing), size)]
    with progress("Reading texts", len(missing)) as advance:
        for result in _saved(side_by_side(run, batches, threads_for(device)), {"text": cache}):
            rows |= result.rows["text"]
            advance(len(result.digests))
    return torch.from_numpy(np.stack([rows[digests[text]] for text in texts]))


def _saved(results: Iterable[Result], caches: Mapping[str, RowCache]) -> Iterator[Result]:
    """Pass the results on, and write their rows to the caches: the first at once, which shows that it can be done."""
    unsaved: dict[str, dict[str, np.ndarray]] = defaultdict(dict)

    def save() -> float:
        while unsaved:
            name, rows = unsaved.popitem()
            caches[name].put(rows)
        return time.monotonic() + SAVE_EVERY

    due = time.monotonic()
    for result in results:
        for name, rows in result.rows.items():
            unsaved[name] |= rows
        if time.monotonic() >= due or any(len(rows) >= MOST_UNSAVED for rows in unsaved.values()):
            due = save()
        yield result
    save()
