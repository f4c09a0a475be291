# args: --ray-version 2.61
# want: RAY101
import ray
import torch
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy


@ray.remote
def total():
    return torch.ones(8).cuda().sum().item()


def start(is_large):
    group = ray.util.placement_group([{"CPU": 1, "GPU": 2 if is_large else 1}])
    return total.options(scheduling_strategy=PlacementGroupSchedulingStrategy(group)).remote()
