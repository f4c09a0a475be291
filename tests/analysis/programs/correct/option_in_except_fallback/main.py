# args: --ray-version 2.46
from ray import serve

try:
    deco = serve.deployment(max_ongoing_requests=4)
except TypeError:
    deco = serve.deployment(max_concurrent_queries=4)
