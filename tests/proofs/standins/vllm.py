"""A stand-in for vLLM's Ray backend. It asks Ray for what vLLM does: an actor a rank."""

import ray
import standin_cuda
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy as InBundle


@ray.remote(num_cpus=0, num_gpus=1)
class Rank:
    def load(self):
        standin_cuda.compute(device=0)


class LLM:
    def __init__(self, model, tensor_parallel_size, distributed_executor_backend):
        assert distributed_executor_backend == "ray"
        group = ray.util.get_current_placement_group()
        if group is None:
            group = ray.util.placement_group([{"GPU": 1}] * tensor_parallel_size)
            ray.get(group.ready())
        with_gpu = [index for index, bundle in enumerate(group.bundle_specs) if "GPU" in bundle]
        self.ranks = [
            Rank.options(scheduling_strategy=InBundle(group, index)).remote()
            for index in with_gpu[:tensor_parallel_size]
        ]
        ray.get([rank.load.remote() for rank in self.ranks])

    def generate(self, prompt):
        return prompt
