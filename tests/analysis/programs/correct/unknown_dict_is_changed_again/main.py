# args: --ray-version 2.61
import ray
import torch


@ray.remote
def total(device):
    return torch.ones(8).to(device).sum().item()


def start(arguments, overrides, settings):
    arguments["device"] = "cuda"
    arguments.update(overrides)
    settings["device"] = "cuda"
    overrides.apply_to(settings)
    return total.remote(**arguments), total.remote(**settings)
