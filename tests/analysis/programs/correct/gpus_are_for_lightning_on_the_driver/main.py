# args: --ray-version 2.61
import argparse, ray
import lightning as L
from mypkg.text import tokenize
from mypkg.model import Model
p = argparse.ArgumentParser()
p.add_argument("--num-cpus", type=int, default=2)
p.add_argument("--num-gpus", type=int, default=1)
args = p.parse_args()
ds = ray.data.read_parquet("x").map_batches(tokenize, num_cpus=args.num_cpus).materialize()
L.Trainer(devices=args.num_gpus, accelerator="gpu").fit(Model(), ds.iter_torch_batches())
