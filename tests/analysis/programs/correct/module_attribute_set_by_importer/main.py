# args: --ray-version 2.46


import config
config.NUM_GPUS = 1
import work
work.go()
