import gc

import pytest

from guiapp.runtime.garbage_collection import BULK_THRESHOLD, defer_garbage_collection


@pytest.mark.parametrize(("original", "expected"), [(700, BULK_THRESHOLD), (0, 0), (10**6, 10**6)])
def test_threshold_is_restored_when_the_last_of_overlapping_blocks_ends(request, original, expected):
    thresholds = gc.get_threshold()
    request.addfinalizer(lambda: gc.set_threshold(*thresholds))
    gc.set_threshold(original)
    first, second = defer_garbage_collection(), defer_garbage_collection()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert gc.get_threshold()[0] == expected
    assert gc.get_threshold() == (original, *thresholds[1:])
