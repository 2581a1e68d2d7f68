"""Nearest neighbours by faiss, and the one place that chooses faiss's threads and device."""

import os
import sys
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor


def load_faiss() -> ModuleType:
    """faiss, set to use as many threads as torch does. OpenMP counts them per calling thread, so call before each use.

    On macOS, the wheels of faiss and torch each bring their own OpenMP. The second to start is reported to abort the
    process, or to crash it once it starts threads, so there faiss is let in and kept to one thread (untested).
    """
    macos = sys.platform == "darwin"
    if macos:
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    import faiss

    faiss.omp_set_num_threads(1 if macos else torch.get_num_threads())
    return faiss


def gpu_index(dimensions: int, device: torch.device) -> Any | None:
    """An empty exact index on `device`, or None unless that is a GPU and faiss can use it. Untested on a GPU."""
    faiss = load_faiss()
    if device.type != "cuda" or faiss.get_num_gpus() == 0:
        return None
    number = torch.cuda.current_device() if device.index is None else device.index
    return faiss.index_cpu_to_gpu(faiss.StandardGpuResources(), number, faiss.IndexFlatL2(dimensions))


def as_array(vectors: Tensor) -> np.ndarray:
    """As faiss takes them: contiguous float32 in main memory."""
    return vectors.detach().cpu().float().contiguous().numpy()


def nearest(queries: Tensor, points: Tensor, k: int = 1) -> tuple[Tensor, Tensor]:
    """The `k` nearest of `points` (P, D) to each of `queries` (Q, D), by exact search on the CPU, the nearest first.

    Gives float32 squared distances and int64 indices, both (Q, min(k, P)) and on the queries' device.
    """
    k = min(k, len(points))
    if k == 0:
        distances = queries.new_zeros(len(queries), 0, dtype=torch.float32)
        return distances, distances.long()
    index = load_faiss().IndexFlatL2(points.shape[1])
    index.add(as_array(points))
    distances, indices = index.search(as_array(queries), k)
    return torch.from_numpy(distances).to(queries.device), torch.from_numpy(indices).to(queries.device)
