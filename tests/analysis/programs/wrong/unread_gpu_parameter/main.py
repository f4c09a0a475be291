# args: --ray-version 2.46
# want: RAY101
import ray


def start(worker_class, num_gpus):
    return ray.remote(worker_class).options(num_cpus=2).remote()
