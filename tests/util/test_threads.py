import itertools
import threading
import time

import pytest

from hearts_env.util.threads import map_in_order


def test_results_keep_their_order_and_endless_jobs_are_not_all_started():
    jobs = itertools.count()
    results = map_in_order(lambda job: time.sleep(job % 3 / 500) or job, jobs, 3, lambda: None)
    assert list(itertools.islice(results, 20)) == list(range(20))
    results.close()
    assert next(jobs) < 30


def test_a_later_jobs_error_stops_an_earlier_one_that_hangs():
    stopped, woken = threading.Event(), []

    def work(job):
        if job:
            raise KeyError(job)
        woken.append(stopped.wait(20))

    with pytest.raises(KeyError):
        list(map_in_order(work, range(2), 2, stopped.set))
    assert woken == [True]
