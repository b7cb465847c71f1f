import threading
import time

import pytest

from facelib.compiled import thread_map


def test_threads_share_the_items_and_keep_their_order():
    answers = thread_map(lambda k: time.sleep(0.002) or (k, threading.get_ident()), range(60), 3)
    numbers, workers = zip(*answers, strict=True)
    assert numbers == tuple(range(60)) and 1 < len(set(workers)) <= 3


@pytest.mark.parametrize("kind", [IndexError, ValueError])
def test_the_first_items_error_is_raised_and_the_rest_are_not_begun(kind):
    begun = []

    def fail(number):
        begun.append(number)
        time.sleep(0.05 * (number == 0))
        raise kind(number)

    with pytest.raises(kind, match=r"^0$"):
        thread_map(fail, range(100), 3)
    assert len(begun) <= 3
