# args: --ray-version 2.46
import ray
import tensorflow as tf

from stable_baselines3 import PPO
ray.init(num_gpus=1)
@ray.remote
def prep():
    return tf.image.resize(tf.zeros((4, 4, 3)), (2, 2)).numpy()
ray.get(prep.remote())
PPO("MlpPolicy", "x").learn(9)
