import logging
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from support import save_random_bert, save_random_network

from figcls.data.demo import draw_demo
from figcls.runtime.console import log

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIGCLS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real figures and reference outputs, which is not part of the project."""
    if not os.environ.get("FIGCLS_TEST_DATA"):
        pytest.skip("FIGCLS_TEST_DATA does not name the folder of real figures and reference outputs")
    return Path(os.environ["FIGCLS_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def restore_logging():
    """A command run in this process turns on its own printing, which would hide later tests' notes from `caplog`."""
    yield
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """The manifest of a drawn set with eight classes of six figures, their captions and their groups."""
    return draw_demo(tmp_path_factory.mktemp("drawn"), per_class=6)


@pytest.fixture(scope="session")
def tiny_resnet(tmp_path_factory):
    """A folder with the random weights of a very small ResNet, so that tests download nothing."""
    return save_random_network("test_resnet", tmp_path_factory.mktemp("resnet"))


@pytest.fixture(scope="session")
def tiny_vit(tmp_path_factory):
    return save_random_network("test_vit3", tmp_path_factory.mktemp("vit"))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return save_random_bert(tmp_path_factory.mktemp("bert"))
