# args: --ray-version 2.61
import ray
from platforms import start_workers

address = ray.init(address="local", num_cpus=0).address_info["gcs_address"]
start_workers(address, 4)
