# args: --ray-version 2.46
import ray
import tensorflow as tf

ray.init(num_gpus=1)
@ray.remote
def f():
    tf.config.set_visible_devices([], "GPU")
    return tf.ones(3).numpy()
ray.get(f.remote())
