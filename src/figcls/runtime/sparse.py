"""Rows of sparse matrices. torch's own `index_select` is slow on them, and leaves its result to be sorted again."""

import torch
from torch import Tensor


def from_rows(lengths: Tensor, columns: Tensor, values: Tensor, width: int) -> Tensor:
    """A sparse matrix from each row's number of entries, and all entries in reading order."""
    indices = torch.stack([torch.repeat_interleave(lengths), columns])
    return torch.sparse_coo_tensor(indices, values, (len(lengths), width), is_coalesced=True, check_invariants=False)


def take_rows(matrix: Tensor, rows: Tensor) -> Tensor:
    """`matrix[rows]`, sparse or dense."""
    if not matrix.is_sparse:
        return matrix.index_select(0, rows)
    matrix = matrix.coalesce()
    owners, columns = matrix.indices()
    starts = torch.searchsorted(owners, rows)
    lengths = torch.searchsorted(owners, rows, right=True) - starts
    entries = (starts + lengths - lengths.cumsum(0)).repeat_interleave(lengths)
    entries += torch.arange(len(entries), device=entries.device)
    return from_rows(lengths, columns[entries], matrix.values()[entries], matrix.shape[1])


def stack_rows(matrices: list[Tensor]) -> Tensor:
    """`torch.cat` of sparse matrices."""
    parts = [matrix.coalesce() for matrix in matrices]
    lengths = torch.cat([part.indices()[0].bincount(minlength=len(part)) for part in parts])
    columns, values = torch.cat([part.indices()[1] for part in parts]), torch.cat([part.values() for part in parts])
    return from_rows(lengths, columns, values, parts[0].shape[1])
