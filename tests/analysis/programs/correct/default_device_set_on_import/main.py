# args: --ray-version 2.46


