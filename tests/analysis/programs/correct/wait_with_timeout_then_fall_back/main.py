# args: --ray-version 2.46
import ray
from ray.util.placement_group import placement_group

ray.init(num_gpus=2, num_cpus=4)
pg = placement_group([{"GPU": 1}] * 4)
if not pg.wait(10):
    ray.util.remove_placement_group(pg)
    pg = placement_group([{"GPU": 1}] * 2)
ray.get(pg.ready())
