# args: --ray-version 2.46
import ray

@ray.remote(resources={"TPU": 4, "accelerator_type:TPU-V4": 1})
def f():
    import jax
    return jax.device_count()
f.remote()
