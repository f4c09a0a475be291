# args: --ray-version 2.46
import ray


def start(coordinator_class, num_gpus):
    return ray.remote(coordinator_class).options(num_cpus=1).remote(gpus_per_worker=num_gpus)
