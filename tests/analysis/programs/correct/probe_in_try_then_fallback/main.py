# args: --ray-version 2.46
import ray

def backend():
    try:
        import cupy
        cupy.cuda.runtime.getDeviceCount()
    except Exception:
        return np
    return cupy
@ray.remote
def f():
    return float(backend().ones(3).sum())
ray.get(f.remote())
