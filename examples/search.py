"""A search that can be resumed. After the first interruption, it trains on the CPU."""

import torch
from ray import tune


def objective(config):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    layer = torch.nn.Linear(8, config["width"]).to(device)
    return {"loss": float(layer.weight.sum())}


def search(folder, space):
    if tune.Tuner.can_restore(folder):
        tuner = tune.Tuner.restore(folder, trainable=objective)
    else:
        tuner = tune.Tuner(
            tune.with_resources(objective, {"cpu": 2, "gpu": 1}),
            param_space=space,
        )
    return tuner.fit()
