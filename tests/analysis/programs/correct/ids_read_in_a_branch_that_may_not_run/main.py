# args:
import ray


def command(has_hosts):
    if not has_hosts:
        return "train --devices " + ",".join(ray.get_gpu_ids())
    return "train --hosts"


@ray.remote
class Helper:
    def address(self):
        return ray.util.get_node_ip_address()


@ray.remote
class Leader:
    def __init__(self, settings, alone):
        self.hosts = []
        if not alone:
            helpers = [Helper.options(num_gpus=1).remote() for _ in range(settings.count)]
            self.hosts = ray.get([helper.address.remote() for helper in helpers])

    def run(self):
        print(command(len(self.hosts) > 0))


def start(settings):
    alone = settings.count == 1
    if alone:
        leader = Leader.options(num_gpus=settings.gpus).remote(settings, alone)
    else:
        leader = Leader.options(num_gpus=0).remote(settings, alone)
    ray.get(leader.run.remote())
