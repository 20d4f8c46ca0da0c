"""A real refusal to write, as a full disk gives."""

import contextlib

import pytest


@contextlib.contextmanager
def disk_full_at(size):
    """Within this, no file of this process grows beyond `size` bytes."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
