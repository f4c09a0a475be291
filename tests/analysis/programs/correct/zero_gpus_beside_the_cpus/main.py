# args: --ray-version 2.61
import ray, argparse
import lightning as L
from prep import tokenize
p = argparse.ArgumentParser()
p.add_argument("--num-cpus", type=int, default=2)
p.add_argument("--num-gpus", type=int, default=1)
args = p.parse_args()
ds = ray.data.read_parquet("x").map_batches(tokenize, num_cpus=args.num_cpus, num_gpus=0)
L.Trainer(devices=args.num_gpus)
