def make_classification(**options):
    return [], []
