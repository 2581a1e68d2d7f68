"""Decode figures and run extractors on them, a batch to a thread."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from figcls.data.views import View, open_views
from figcls.errors import ImageError
from figcls.features.base import Extractor
from figcls.features.threads import side_by_side

BATCH = {"cpu": 4, "cuda": 128}
"""On a CPU, a small batch keeps a network's activations in the processor's cache."""
LARGEST_FILE = 2**30  # bytes


@dataclass
class Job:
    """One distinct image, and the extractors that have no cached row for it."""

    digest: str
    source: Path | Image.Image
    wanted: list[str]


@dataclass
class Result:
    """By digest: each extractor's rows, and the cause where an image could not be read."""

    rows: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    count: int = 0


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def compute(
    jobs: Sequence[Job], extractors: Mapping[str, tuple[Extractor, View]], device: torch.device
) -> Iterator[Result]:
    """One result a batch, in order. Each image is decoded once for all extractors.

    Whole batches run side by side, which hides decoding. A GPU takes one batch at a time while the others decode.
    """
    native = any(view.size is None for _, view in extractors.values())
    size = 1 if native else BATCH[device.type]
    turn = Lock() if device.type == "cuda" else nullcontext()

    def run(start: int) -> Result:
        batch = jobs[start : start + size]
        result = Result(count=len(batch))
        views: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for job in batch:
            try:
                rendered = open_views(job.source, {extractors[name][1] for name in job.wanted}, _content(job))
            except ImageError as error:
                result.errors[job.digest] = str(error)
                continue
            for name in job.wanted:
                views[name][job.digest] = rendered[extractors[name][1]]
        for name, images in views.items():
            stacked = torch.stack(list(images.values())).contiguous()
            with turn, torch.no_grad():
                rows = extractors[name][0](stacked.to(device)).float().cpu().numpy()
            result.rows[name] = dict(zip(images, rows, strict=True))
        return result

    return side_by_side(run, range(0, len(jobs), size))


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ImageError(f"{path}: too large: the limit is {LARGEST_FILE // 2**20} MiB a file")
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror}") from None


def _content(job: Job) -> bytes | None:
    """The very bytes that were hashed, so that no row is cached under another image's digest."""
    if not isinstance(job.source, Path):
        return None
    content = read_file(job.source)
    if digest_of(content) != job.digest:
        raise ImageError(f"{job.source}: the file changed while it was being read")
    return content
