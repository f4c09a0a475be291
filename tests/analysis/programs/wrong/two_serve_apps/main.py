# args: --ray-version 2.46 --node CPU=8,GPU=1
# want: RAY403
import os
import ray
from ray import serve
from ext import work
@serve.deployment(ray_actor_options={"num_gpus": 1})
class A:
    def __call__(self): work()
serve.run(A.bind(), name="a", route_prefix="/a"); serve.run(A.bind(), name="b", route_prefix="/b")
