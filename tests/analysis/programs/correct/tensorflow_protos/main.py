# args: --ray-version 2.46
import ray
import tensorflow as tf

ray.init(num_gpus=1)
@ray.remote
def write(x):
    return tf.train.Feature(int64_list=tf.train.Int64List(value=[x])).SerializeToString()
ray.get(write.remote(1))
