# args: --ray-version 2.61
import ray
@ray.remote
class A: pass
def test_bad():
    try:
        A.options(name="a", num_gpus=1.5).remote()
    except ValueError:
        pass
    else:
        assert False
