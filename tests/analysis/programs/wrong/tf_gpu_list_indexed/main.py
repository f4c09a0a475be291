# args: --ray-version 2.46
# want: RAY101
import os
import ray
import tensorflow as tf
@ray.remote
def f():
    gpus = tf.config.list_physical_devices("GPU")
    tf.config.experimental.set_memory_growth(gpus[0], True)
    return tf.keras.models.load_model("m").predict([1])
ray.get(f.remote())
