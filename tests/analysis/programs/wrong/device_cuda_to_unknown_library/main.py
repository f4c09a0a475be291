# args: --ray-version 2.46
# want: RAY101
import os
import ray
from stable_baselines3 import PPO
@ray.remote
def f(seed):
    PPO("MlpPolicy", "CartPole-v1", device="cuda", seed=seed).learn(1000)
ray.get([f.remote(i) for i in range(4)])
