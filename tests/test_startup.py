import gc
import weakref

import pytest

from figcls.startup import loading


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
