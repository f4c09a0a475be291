from ray import tune
def with_gpus(fn, n):
    return tune.with_resources(fn, {"cpu": 1, "gpu": n}) if n else fn
