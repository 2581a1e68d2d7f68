import torch
from hypothesis import given
from hypothesis import strategies as st

from figcls.runtime.sparse import take_rows


@given(st.lists(st.integers(0, 7), max_size=20), st.integers(0, 99))
def test_rows_in_any_order_and_number_equal_the_dense_ones(rows, seed):
    dense = torch.randn(8, 3, generator=torch.Generator().manual_seed(seed)).sub(0.5).relu()
    rows = torch.tensor(rows, dtype=torch.long)
    taken, expected = take_rows(dense.to_sparse(), rows), dense[rows].to_sparse()
    assert taken.shape == expected.shape
    assert torch.equal(taken.indices(), expected.indices()) and torch.equal(taken.values(), expected.values())
