import ray
import os

if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ or os.getenv("RAY_ADDRESS"):
    ray.init()
else:
    ray.init(num_cpus=2)
