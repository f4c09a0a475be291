# args: --ray-version 2.46
# want: RAY404
import os
import ray
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy as S
from ext import work
@ray.remote(num_cpus=1, num_gpus=1)
class W:
    def go(self): work()
pg = ray.util.placement_group([{"CPU": 1, "GPU": 1}] * 2)
ws = [W.options(scheduling_strategy=S(pg)).remote() for i in range(4)]
ray.get([w.go.remote() for w in ws])
