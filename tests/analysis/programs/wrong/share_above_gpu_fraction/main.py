# args: --ray-version 2.46
# want: RAY201
import os
import ray
from ext import Worker
ws = [Worker.options(num_gpus=0.25, resources={"accelerator_type:T4": 0.5}).remote() for _ in range(16)]
