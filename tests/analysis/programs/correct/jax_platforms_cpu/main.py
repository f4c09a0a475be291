# args: --ray-version 2.46
import ray

import jax, jax.numpy as jnp
ray.init(num_gpus=1)
@ray.remote(runtime_env={"env_vars": {"JAX_PLATFORMS": "cpu"}})
def f():
    return jnp.ones(3).sum()
ray.get(f.remote())
