import gc
import os
import weakref

import pytest
from PIL import Image
from support import in_new_process

from figcls.runtime.startup import loading


class Job:
    pass


def test_an_earlier_jobs_garbage_is_not_kept_and_a_failure_leaves_the_collector_on():
    job = Job()
    job.itself, alive = job, weakref.ref(job)
    del job
    with pytest.raises(ImportError), loading():
        raise ImportError
    assert gc.isenabled()
    gc.collect()
    assert alive() is None


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "a.png")
    arguments = "-m", "figcls", "extract", tmp_path / "a.png", "--out", tmp_path / "β-actin"
    done = in_new_process(*arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and r"\u03b2-actin" in done.stdout
