from ray import tune
from lib import t
def test_it(): tune.Tuner(t).fit()
