"""Settings, files, the Ray version, the cache and the worker processes."""
