"""Prints, as one line of JSON, what the installed Ray accepts and what it reserves by default."""

import dataclasses
import importlib
import inspect
import json
import os
import re

import ray
from ray import serve, tune
from ray._private.accelerators.nvidia_gpu import NvidiaGPUAcceleratorManager
from ray.air.config import ScalingConfig
from ray.job_submission import JobSubmissionClient
from ray.tune.execution.placement_groups import resource_dict_to_pg_factory
from ray.util import accelerators
from ray.util.multiprocessing import Pool


def optional_module(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        return None


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]


def public(names):
    return [name for name in names if not name.startswith("_")]


def refusal(function, *args, **options):
    try:
        function(*args, **options)
    except (TypeError, ValueError) as error:
        return str(error)
    return ""


def accepted_options():
    tables = optional_module("ray._common.ray_option_utils") or ray._private.ray_option_utils
    train_v2 = optional_module("ray.train.v2.api.config")
    task = ray.remote(lambda: None)
    init_source = inspect.getsource(ray._private.worker.init)
    return {
        "ray.init": keywords(ray.init) + re.findall(r'kwargs\.pop\(\s*"(\w+)"', init_source),
        "task": list(tables.task_options),
        "task.options": [
            name
            for name, option in tables.task_options.items()
            if not refusal(task.options, **{name: option.default_value})
        ],
        "actor": list(tables.actor_options),
        "placement_group": public(keywords(ray.util.placement_group)),
        "ScalingConfig v1": [field.name for field in dataclasses.fields(ScalingConfig)],
        "ScalingConfig v2": train_v2 and public(keywords(train_v2.ScalingConfig)),
        "serve.deployment": public(keywords(serve.deployment)),
        "ray_actor_options": [
            name
            for name, option in tables.actor_options.items()
            if "is not allowed"
            not in refusal(
                lambda options: serve.deployment(ray_actor_options=options)(lambda: None),
                {name: option.default_value},
            )
        ],
        "method.options": keywords(ray.actor.ActorMethod._remote),
        "tune": keywords(tune.run),
        "job": keywords(JobSubmissionClient.submit_job),
    }


def held():
    return ray.get_runtime_context().get_assigned_resources()


class Holder:
    def held(self):
        return held()


def defaults():
    ray.init()
    task, actor = ray.remote(held), ray.remote(Holder)
    plain, stated = actor.remote(), actor.options(num_gpus=0).remote()
    devices = ray.remote(lambda: os.environ.get("CUDA_VISIBLE_DEVICES"))
    train_v2 = optional_module("ray.train.v2._internal.constants")
    return {
        "task": ray.get(task.remote()),
        "task with a type": ray.get(task.options(accelerator_type="T4").remote()),
        "actor": ray.get(plain.held.remote()),
        "actor with zero GPUs": ray.get(stated.held.remote()),
        "pool worker": Pool(1).apply(held),
        "devices without a GPU": ray.get(devices.remote()),
        "trial": resource_dict_to_pg_factory({}).bundles,
        "train v1": ScalingConfig(num_workers=1).as_placement_group_factory().bundles,
        "train worker with a GPU": ScalingConfig(use_gpu=True)._resources_per_worker_not_none,
        "replica": serve.deployment(lambda: None).ray_actor_options,
        "train is v2": hasattr(train_v2, "is_v2_enabled") and train_v2.is_v2_enabled(),
    }


def algorithms(names):
    from ray.rllib.algorithms.registry import ALGORITHMS

    found = {}
    for name, load in ALGORITHMS.items():
        if name in names:
            config = vars(load()[1])
            found[name] = {
                "env_runners": config.get("num_env_runners", config.get("num_rollout_workers")),
                "learners": config.get("num_learners", config.get("num_learner_workers")),
                "gpus": config["num_gpus"],
                "new_stack": config.get(
                    "enable_rl_module_and_learner", config.get("_enable_new_api_stack")
                ),
            }
    return found


if __name__ == "__main__":
    asked = json.loads(os.environ["QUESTIONS"])
    name_type = NvidiaGPUAcceleratorManager._gpu_name_to_accelerator_type
    tables = {
        "options": accepted_options(),
        "defaults": defaults(),
        "algorithms": algorithms(asked["algorithms"]),
        "types": {card: name_type(card) for card in asked["cards"]},
        "constants": {
            name: value for name, value in vars(accelerators).items() if name.startswith("NVIDIA_")
        },
        "refused": [bool(refusal(ray.remote(num_gpus=n), held)) for n in asked["amounts"]],
    }
    print("TABLES", json.dumps(tables))
