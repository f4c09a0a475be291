# args: --ray-version 2.61
import ray
@ray.remote
def check():
    try:
        return 8 // len(ray.get_gpu_ids())
    except ZeroDivisionError:
        return None
ray.get(check.remote())
