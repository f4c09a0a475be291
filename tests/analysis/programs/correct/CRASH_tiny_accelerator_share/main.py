# args: --ray-version 2.46
import ray
ray.util.placement_group([{"GPU": 1, "accelerator_type:T4": 1e-320}])
