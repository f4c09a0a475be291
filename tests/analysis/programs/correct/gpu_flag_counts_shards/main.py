# args: --ray-version 2.61
import argparse, ray, torch
p = argparse.ArgumentParser()
p.add_argument("--num-gpus", type=int, default=8, help="GPUs that training will use: one shard each")
args = p.parse_args()
@ray.remote
def shard(path):
    t = torch.load(path, map_location="cpu")
    for i, part in enumerate(t.chunk(args.num_gpus)):
        torch.save(part, f"{path}.{i}")
ray.get(shard.remote("a"))
