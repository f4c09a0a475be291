# args: --ray-version 2.61
import argparse, ray
from sim import rollout
from learner import Learner
p = argparse.ArgumentParser()
p.add_argument("--num-cpus", type=int, default=4)
p.add_argument("--num-gpus", type=int, default=1)
args = p.parse_args()
ray.init(num_cpus=args.num_cpus, num_gpus=args.num_gpus)
data = ray.get(ray.remote(num_cpus=args.num_cpus)(rollout).remote())
Learner(num_gpus=args.num_gpus).fit(data)
