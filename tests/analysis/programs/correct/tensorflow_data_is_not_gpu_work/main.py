# args: --ray-version 2.46
import ray
import tensorflow as tf

ray.init(num_gpus=1)
@ray.remote
def count(p):
    return sum(1 for _ in tf.data.TFRecordDataset(p))
ray.get(count.remote("a"))
