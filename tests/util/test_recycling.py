import copy
import pickle

import numpy as np
import pytest

from hearts_env import Tables
from hearts_env.util.recycling import SMALLEST_RECYCLED, Recycler

SHAPE = (SMALLEST_RECYCLED // 64, 16)


def test_an_array_that_was_let_go_lends_its_memory_to_the_next():
    recycler = Recycler(SHAPE, np.float32)
    recycler.empty()[:] = 7
    second = recycler.empty()
    assert (second.shape, second.dtype) == (SHAPE, np.float32)
    assert second.flags.c_contiguous and second.flags.writeable and (second == 7).all()


@pytest.mark.parametrize(
    "hold", [np.asarray, memoryview, np.from_dlpack, lambda array: array[3:][::2].T.view(np.int32)]
)
def test_memory_is_not_lent_while_anything_refers_to_it(hold):
    recycler = Recycler(SHAPE, np.float32)
    held = hold(recycler.empty())
    assert not any(np.shares_memory(np.asarray(held), recycler.empty()) for _ in range(3))


def test_a_copy_takes_no_spare_memory_along():
    recycler = Recycler(SHAPE, np.float32)
    address = recycler.empty().ctypes.data
    assert len(pickle.dumps(recycler)) < 1000
    assert copy.deepcopy(recycler).empty().ctypes.data != address


def test_a_kept_row_of_a_large_batch_outlasts_later_steps():
    tables = Tables(4096, seed=0)
    batch = tables.reset()
    assert batch.observation.nbytes > SMALLEST_RECYCLED
    row, wanted = batch.observation[5], batch.observation[5].copy()
    for _ in range(4):
        batch = tables.step(batch.action_mask.argmax(1))
    np.testing.assert_array_equal(row, wanted)
