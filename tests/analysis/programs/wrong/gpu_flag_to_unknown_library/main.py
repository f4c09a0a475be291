# args: --ray-version 2.46
# want: RAY101
import os
import ray
import easyocr
ray.init(num_gpus=1)
@ray.remote
def f(p): return easyocr.Reader(["en"], gpu=True).readtext(p)
ray.get(f.remote("a"))
