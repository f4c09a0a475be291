# args: --ray-version 2.46
# want: RAY101
import os
import ray
from vllm import LLM
class My(LLM):
    def __init__(self, *a, **k): super().__init__(*a, **k)
e = ray.remote(num_cpus=1)(My).remote(model="m")
