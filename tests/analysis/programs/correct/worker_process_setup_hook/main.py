# args: --ray-version 2.46
import ray
import tensorflow as tf

def setup():
    for g in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(g, True)
ray.init(runtime_env={"worker_process_setup_hook": setup})
@ray.remote(num_gpus=0.25)
def f():
    tf.ones(3)
ray.get([f.remote() for _ in range(4)])
