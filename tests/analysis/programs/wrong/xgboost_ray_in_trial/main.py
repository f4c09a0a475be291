# args: --ray-version 2.46
# want: RAY303
import os
import ray
from ray import tune
from xgboost_ray import train, RayParams, RayDMatrix
def t(c): train(c, RayDMatrix("a"), ray_params=RayParams(num_actors=4, cpus_per_actor=1))
tune.run(t, resources_per_trial={"cpu": 4})
