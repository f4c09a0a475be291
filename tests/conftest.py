"""Shared by all tests. This file also puts tests/ on the path, for `import loopback`."""

import loopback
import pytest


@pytest.fixture
def ray_scratch():
    """A home for one test's Ray: pass it to `loopback.run` or `loopback.start` as `scratch`."""
    with loopback.scratch_folder() as folder:
        yield folder
