# args: --ray-version 2.46
from ray import serve

from vllm import LLM
@serve.deployment(ray_actor_options={"num_cpus": 16, "runtime_env": {"env_vars": {"VLLM_CPU_KVCACHE_SPACE": "8"}}})
class E:
    def __init__(self):
        self.llm = LLM("m")
app = E.bind()
