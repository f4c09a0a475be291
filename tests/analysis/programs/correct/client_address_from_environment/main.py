# args: --ray-version 2.46
import ray
import os

os.environ["RAY_ADDRESS"] = "ray://head:10001"
ray.init(allow_multiple=True)
