import ray

ray.get(ray.get_actor("w")._to_gpu.remote())
