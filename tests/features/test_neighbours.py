import pytest
import torch

from figcls.learners.neighbours import as_array, gpu_index, load_faiss, nearest


def cloud(count, seed):
    return torch.randn(count, 12, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def test_nearest_equals_brute_force():
    queries, points = cloud(50, 0), cloud(200, 1)
    distances, indices = nearest(queries, points, 3)
    expected = torch.cdist(queries, points).square().topk(3, largest=False)
    assert torch.equal(indices, expected.indices)
    torch.testing.assert_close(distances, expected.values.float(), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("queries", "points", "shape"), [(4, 2, (4, 2)), (4, 0, (4, 0)), (0, 9, (0, 5))])
def test_never_more_neighbours_than_points(queries, points, shape):
    distances, indices = nearest(cloud(queries, 0), cloud(points, 1), 5)
    assert distances.shape == indices.shape == shape
    assert (indices >= 0).all()


def test_faiss_keeps_to_one_thread_on_macos(monkeypatch):
    load_faiss()
    monkeypatch.setattr("torch.get_num_threads", lambda: 3)
    monkeypatch.setenv("KMP_DUPLICATE_LIB_OK", "TRUE")
    monkeypatch.setattr("faiss.omp_set_num_threads", (asked := []).append)
    for platform in ("linux", "darwin"):
        monkeypatch.setattr("sys.platform", platform)
        load_faiss()
    assert asked == [3, 1]


def test_work_on_the_cpu_stays_there():
    assert gpu_index(12, torch.device("cpu")) is None


@pytest.mark.gpu
def test_a_gpu_index_finds_the_same_neighbours():
    if (index := gpu_index(12, torch.device("cuda"))) is None:
        pytest.skip("needs faiss-gpu")
    queries, points = cloud(50, 0), cloud(200, 1)
    index.add(as_array(points))
    assert index.search(as_array(queries), 3)[1].tolist() == nearest(queries, points, 3)[1].tolist()
