# args: --ray-version 2.61
import ray, torch
from media import decode
@ray.remote
def prepare(path):
    return decode(path)
@ray.remote(num_gpus=1)
def infer(x):
    return torch.tensor(x).cuda()
def main():
    ray.init()
    res = ray.cluster_resources()
    num_cpus, _ = res["CPU"], None
    num_gpus = res.get("GPU", 0)
    print(f"cluster has {num_cpus} CPUs and {num_gpus} GPUs")
    ray.get(infer.remote(prepare.options(num_cpus=num_cpus).remote("a")))
main()
