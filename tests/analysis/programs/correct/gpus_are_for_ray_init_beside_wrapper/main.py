# args: --ray-version 2.61
import ray

class RayBackend:
    """Starts Ray, and runs plain CPU helpers on it."""
    def __init__(self, num_cpus=None, num_gpus=None):
        self.num_cpus = num_cpus
        ray.init(num_cpus=num_cpus, num_gpus=num_gpus)

    def map(self, fn, items, num_cpus=1):
        task = ray.remote(num_cpus=num_cpus)(fn)
        return ray.get([task.remote(i) for i in items])
