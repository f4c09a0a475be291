# args: --ray-version 2.46 --node CPU=8,GPU=4 --node CPU=8,GPU=4
# want: RAY402
import os
import ray
from ray import tune
from ext import t
ray.init(address="auto")
tune.run(t, resources_per_trial={"gpu": int(ray.cluster_resources()["GPU"])})
