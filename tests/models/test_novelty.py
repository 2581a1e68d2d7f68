import sys

import pytest
import torch
import torch.nn.functional as F
from support import clusters

from figcls.learners.neighbours import nearest
from figcls.models import novelty
from figcls.models.novelty import Novelty


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_it_gives_faisss_answers_without_faiss(device, monkeypatch):
    X, _, groups = clusters(rows=90)
    new = X + 2 * torch.randn(X.shape, generator=torch.Generator().manual_seed(1))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "faiss", None)  # importing it now fails
        patch.setattr(novelty, "QUERIES_AT_ONCE", 32)
        model = Novelty("a").to(device)
        model.fit(X.to(device), groups.to(device))
        flags = model({"a": new.to(device)}).cpu()
    assert torch.equal(flags, nearest(F.normalize(new, dim=1), model.points, 3)[0].mean(1) > model.limit.cpu())
    assert 10 < flags.sum() < 80
