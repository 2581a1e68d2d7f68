"""The nearest visual word: exactly by a matrix product, or nearly always by a faiss index."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from figcls.errors import FigclsError
from figcls.learners.neighbours import as_array, load_faiss
from figcls.learners.pca import principal_axes
from figcls.runtime.devices import has_bfloat16

SCORES_AT_ONCE = {"cpu": 2**22, "cuda": 2**28}
LEAST_INDEXED = 1024
"""Fewer words than this are searched exactly, which then costs no more."""
PAIRS = 32
"""The index works in twice as many principal components, with a 4-bit code for each pair."""
LISTS = 64


def exact_words(descriptors: Tensor, words: Tensor) -> Tensor:
    """The first of the nearest words: (B, N, D) and (B, K, D), whole float32 values in 0–255, to int64 (B, N).

    One product gives |w|² − 2 d·w, with |w|² as three base-256 digits. Every factor then fits bfloat16's 8 bits, and
    for SIFT's norms every sum fits float32's 24, so the answer is exact on any device, and on tensor cores too.
    """
    places = words.new_tensor([1, 256, 256**2])
    digits = (words.square().sum(-1, keepdim=True) / places).floor() % 256
    # Tensor cores want rows of a multiple of 8 values.
    table = torch.cat([-2 * words, F.pad(digits, (0, 5))], -1).mT
    places = F.pad(places, (0, 5))
    rows = max(1, SCORES_AT_ONCE[words.device.type] // (words.shape[0] * words.shape[1]))
    parts = (torch.cat([part, places.expand(*part.shape[:2], -1)], -1) for part in descriptors.split(rows, 1))
    if words.is_cuda and has_bfloat16(words.device):
        table = table.bfloat16()
        return torch.cat(
            [torch.bmm(part.bfloat16(), table, out_dtype=torch.float32).min(-1).indices for part in parts], 1
        )
    return torch.cat([(part @ table).min(-1).indices for part in parts], 1)


class Vocabulary(nn.Module):
    """The words, uint8 (K, length), and the search for the nearest.

    The CPU's index scans `probes` of its lists by 4-bit codes, then ranks the best `candidates` by their true
    distance. What it learns is kept as plain buffers, so a loaded model finds the same words without training again.
    """

    words: Tensor
    projection: Tensor
    lists: Tensor
    codes: Tensor

    def __init__(self, length: int, exact: bool, probes: int, candidates: int) -> None:
        super().__init__()
        self.length, self.exact, self.probes, self.candidates = length, exact, probes, candidates
        self.register_buffer("words", torch.zeros(0, length, dtype=torch.uint8))
        self.register_buffer("projection", torch.zeros(2 * PAIRS, length))
        self.register_buffer("lists", torch.zeros(LISTS, 2 * PAIRS))
        self.register_buffer("codes", torch.zeros(PAIRS, 16, 2))
        self._index: Any = None

    def fit(self, words: Tensor) -> "Vocabulary":
        """Take these words and train the index on them. A GPU does so too, since its model may predict on a CPU."""
        self.words, self._index = words.to(self.words.device), None
        if len(words) >= LEAST_INDEXED:
            faiss = load_faiss()
            points = words.cpu().float()
            axes = principal_axes(points - points.mean(0), 2 * PAIRS).T
            axes = F.pad(axes, (0, 0, 0, 2 * PAIRS - len(axes))).flip(0)
            # Each strong axis shares its code with a weak one, so that all codes carry about as much.
            projection = torch.stack([axes[PAIRS:], axes[:PAIRS].flip(0)], 1).flatten(0, 1)
            scan = faiss.index_factory(2 * PAIRS, f"IVF{LISTS},PQ{PAIRS}x4fs")
            scan.cp.min_points_per_centroid = 1  # or faiss prints a warning
            scan.train(as_array(points @ projection.T))
            self.projection = projection.to(self.words.device)
            self.lists = self.projection.new_tensor(scan.quantizer.reconstruct_n())
            self.codes = self.projection.new_tensor(faiss.vector_to_array(scan.pq.centroids)).view(PAIRS, 16, 2)
        return self

    def forward(self, descriptors: Tensor) -> Tensor:
        """Whole float32 values (N, length) to word numbers, int64 (N,)."""
        if self.exact or descriptors.is_cuda or len(self.words) < LEAST_INDEXED:
            return exact_words(descriptors[None], self.words[None].float())[0]
        load_faiss()
        if self._index is None:
            self._index = self.build_index()
        return torch.from_numpy(self._index.search(as_array(descriptors), 1)[1][:, 0])

    def build_index(self) -> Any:
        """A new faiss index that holds the words."""
        faiss = load_faiss()
        shapes = self.words.shape[1:], self.projection.shape, self.lists.shape, self.codes.shape
        if shapes != ((self.length,), (2 * PAIRS, self.length), (LISTS, 2 * PAIRS), (PAIRS, 16, 2)):
            raise FigclsError("The saved visual words do not fit their search index. Train the model again.")
        if len(self.words) < LEAST_INDEXED:
            return faiss.IndexFlatL2(self.length)
        project = faiss.LinearTransform(self.length, 2 * PAIRS, False)
        faiss.copy_array_to_vector(as_array(self.projection).ravel(), project.A)
        scan = faiss.index_factory(2 * PAIRS, f"IVF{LISTS},PQ{PAIRS}x4fs")
        scan.quantizer.add(as_array(self.lists))
        faiss.copy_array_to_vector(as_array(self.codes).ravel(), scan.pq.centroids)
        project.is_trained = scan.is_trained = True
        scan.nprobe = self.probes
        scan.implem = 10  # one query at a time, with a heap: the fastest for short lists
        whole = faiss.IndexScalarQuantizer(self.length, faiss.ScalarQuantizer.QT_8bit_direct)
        index = faiss.IndexRefine(faiss.IndexPreTransform(project, scan), whole)
        index.k_factor = self.candidates
        index.add(as_array(self.words))
        return index

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._index = None
        super()._load_from_state_dict(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_index": None}
