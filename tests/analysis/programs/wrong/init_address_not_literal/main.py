# args: --ray-version 2.46
# want: RAY210
import os
import ray
import sys
ray.init(address=f"ray://{sys.argv[1]}:10001", num_cpus=8)
