

from main import load
print(load("/r").get_results().get_best_result())
