# args: --ray-version 2.61
import ray


def start(size):
    try:
        ray.init(_memory=size)
    except TypeError:
        ray.init(memory=size)
