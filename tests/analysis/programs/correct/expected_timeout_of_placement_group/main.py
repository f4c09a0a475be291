# args: --ray-version 2.46
import ray
from ray.util.placement_group import placement_group

ray.init(num_cpus=2, num_gpus=2)
pg = placement_group([{"CPU": 1, "GPU": 1}])
ray.get(pg.ready(), timeout=10)
late = placement_group([{"CPU": 1}, {"GPU": 2}])
try:
    ray.get(late.ready(), timeout=5)
except Exception as e:
    print(e)
