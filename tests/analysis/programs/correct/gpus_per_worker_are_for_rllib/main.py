# args: --ray-version 2.61
import argparse, ray
from ray.rllib.algorithms.ppo import PPOConfig
from evaluation import play
p = argparse.ArgumentParser()
p.add_argument("--num-cpus", type=int, default=2)
p.add_argument("--num-gpus", type=int, default=0)
args = p.parse_args()
algo = PPOConfig().environment("CartPole-v1").learners(num_gpus_per_learner=args.num_gpus).build()
algo.train()
ray.get(ray.remote(num_cpus=args.num_cpus)(play).remote(algo.get_weights()))
