# args: --ray-version 2.61
from ray import tune
from ray.util.placement_group import placement_group
def report(cfg):
    pg = placement_group([{"CPU": 1}])
    resources_per_worker = {"cpu": cfg.cpus, "gpu": cfg.gpus}
    from kubeflow.training import TrainingClient
    TrainingClient().create_job(name="x", resources_per_worker=resources_per_worker)
