# args: --ray-version 2.46
import ray

@ray.remote(gpu="A100")
def i():
    pass
@ray.remote(gpus=[0, 1])
def j():
    pass
