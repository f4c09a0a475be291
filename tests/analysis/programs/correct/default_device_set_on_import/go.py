import ray

from work import f
ray.get(f.remote())
