# args: --ray-version 2.46
import ray
import tensorflow as tf

ray.init(num_gpus=1)
@ray.remote(runtime_env={"env_vars": {"CUDA_VISIBLE_DEVICES": "-1"}})
def f():
    return tf.ones(3).numpy()
f.remote()
