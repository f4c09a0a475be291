# args: --ray-version 2.46
# want: RAY401
import os
import ray
from ray import tune
from ext import t, args
ray.init(address=args.address, num_cpus=0, num_gpus=1)
tune.run(t)
