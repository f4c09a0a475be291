"""A stand-in for CuPy."""

import numpy
import standin_cuda


def ones(shape):
    standin_cuda.compute(device=0)
    return numpy.ones(shape)
