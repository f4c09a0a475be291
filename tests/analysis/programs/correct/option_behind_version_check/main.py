# args: --ray-version 2.46
import ray
from ray import serve

from packaging.version import Version
if Version(ray.__version__) >= Version("2.33"):
    deco = serve.deployment(max_ongoing_requests=4)
else:
    deco = serve.deployment(max_concurrent_queries=4)
