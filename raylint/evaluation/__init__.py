"""A small abstract interpreter for Python. It knows nothing of Ray."""
