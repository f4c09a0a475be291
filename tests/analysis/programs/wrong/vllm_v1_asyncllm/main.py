# args: --ray-version 2.61
# want: RAY101
import os
import ray
from vllm.v1.engine.async_llm import AsyncLLM
from vllm import AsyncEngineArgs
@ray.remote(num_gpus=1)
class E:
    def __init__(self):
        cfg = AsyncEngineArgs(model="m", tensor_parallel_size=4, distributed_executor_backend="mp").create_engine_config()
        self.e = AsyncLLM.from_vllm_config(cfg)
E.remote()
