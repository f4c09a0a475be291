"""A stand-in for TensorFlow. Like the real one, it computes on a GPU when it can use one."""

import os
from types import SimpleNamespace
from unittest.mock import MagicMock

import standin_cuda

BUILT_WITH_CUDA = True

_growing = {}


def ones(shape):
    on_gpu = BUILT_WITH_CUDA and standin_cuda.visible_cards()
    grows = _growing.get("0") or os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH") == "true"
    standin_cuda.compute(device=0 if on_gpu else None, memory_grows=grows)
    return 1.0


def reduce_sum(tensor):
    return tensor


config = SimpleNamespace(
    list_physical_devices=lambda kind: [str(n) for n in range(len(standin_cuda.visible_cards()))],
    experimental=SimpleNamespace(set_memory_growth=_growing.__setitem__),
)


def __getattr__(name):
    """Ray Train names more of TensorFlow in its annotations, and calls none of it."""
    if name.startswith("_"):
        raise AttributeError(name)
    return MagicMock()
