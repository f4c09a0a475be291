"""Twelve trials on a node with four T4s. They run one at a time."""

import torch
from ray import tune


def train(config):
    return {"norm": torch.rand(config["size"], device="cuda").norm().item()}


bundle = {"CPU": 1, "GPU": 1, "accelerator_type:T4": 1}
tune.run(
    train,
    config={"size": tune.randint(1000, 9000)},
    num_samples=12,
    resources_per_trial=tune.PlacementGroupFactory([bundle]),
)
