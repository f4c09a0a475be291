# args: --ray-version 2.61
import ray
from gettext import gettext as _
@ray.remote
def probe():
    print(_("This worker holds %d GPUs") % len(ray.get_gpu_ids()))
ray.get(probe.remote())
