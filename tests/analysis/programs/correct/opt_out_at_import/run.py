import ray

@ray.remote
def f():
    import work
    return work.go().item()
ray.get(f.remote())
