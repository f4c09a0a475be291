# args: --ray-version 2.61
# want: RAY101
import ray
from vllm import LLM


@ray.remote
def generate(engine_options, prompts):
    return LLM(**engine_options).generate(prompts)


def start(engine_options, prompts):
    engine_options.update({"distributed_executor_backend": "mp"})
    return generate.remote(engine_options, prompts)
