# args: --ray-version 2.46 --node CPU=8,GPU=1
# want: RAY101
import os
import ray
from net import run
ray.get(ray.remote(run).remote())
