import itertools
import time

import pytest

from figcls.runtime.threads import AHEAD, in_threads


def test_results_keep_their_order_and_few_items_are_in_hand():
    items = itertools.count()
    results = in_threads(lambda n: time.sleep(0.002 * (n % 3)) or 2 * n, items, threads=3)
    assert list(itertools.islice(results, 20)) == list(range(0, 40, 2))
    assert next(items) <= 20 + 3 * AHEAD


def test_an_error_reaches_the_caller_in_its_turn():
    results = in_threads(lambda n: 6 // n, [3, 0, 1])
    assert next(results) == 2
    with pytest.raises(ZeroDivisionError):
        next(results)
