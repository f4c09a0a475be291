# args: --ray-version 2.61
import ray
OLD_RAY = False
@ray.remote
def f(): pass
if OLD_RAY:
    ray.init(redis_password="x", temp_dir="/tmp/r", memory=10**9)
else:
    ray.init(_temp_dir="/tmp/r")
