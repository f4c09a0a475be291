# args: --ray-version 2.46
import ray
from ray.rllib.algorithms.ppo import PPOConfig

ray.init(num_gpus=1)
algo = PPOConfig().environment("CartPole-v1").build()
algo.restore("/ckpt")
algo.evaluate()
