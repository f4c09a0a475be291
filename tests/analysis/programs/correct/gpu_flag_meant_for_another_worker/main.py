# args: --ray-version 2.46
import ray
import tensorflow as tf

cfg = {"use_gpu": True, "lr": 1}
class Net:
    def __init__(self):
        self.m = tf.keras.Sequential()
@ray.remote(num_gpus=1)
class Learner(Net):
    def __init__(self, cfg):
        super().__init__()
@ray.remote
class Sampler(Net):
    def __init__(self, cfg):
        super().__init__()
l = Learner.remote(cfg)
s = Sampler.remote(cfg)
