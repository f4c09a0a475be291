"""Carrying out one order on a connected Ray, here or as a job on the cluster."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

import ray

from raylint.probe.remote.guest import Guest, explain
from raylint.probe.remote.stand_ins import run_trials
from raylint.probe.remote.survey import Survey

_JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"


def carry_out(guest: Guest, order: Mapping[str, Any], send: Callable[..., None]) -> None:
    if "trials" in order:
        run_trials(guest, order, send)
    else:
        Survey(guest, order, send).run()


def run_as_job(order: dict[str, Any], parcel_variable: str, marker: str) -> None:
    """Events go to the job's log, each on one line after `marker`."""
    started = time.monotonic()
    writing = threading.Lock()

    def send(event: str, **facts: Any) -> None:
        with writing:
            sys.stdout.write(f"\n{marker}{json.dumps({'event': event, **facts})}\n")
            sys.stdout.flush()

    # The job ends by itself even if nobody is left to stop it.
    if hasattr(signal, "alarm"):
        signal.alarm(int(order["seconds"]) + 10)
    # Workers would inherit the parcel, and with it the secrets of `--runtime-env`.
    config = json.loads(os.environ.get(_JOB_CONFIG, "{}"))
    config.get("runtime_env", {}).get("env_vars", {}).pop(parcel_variable, None)
    os.environ[_JOB_CONFIG] = json.dumps(config)
    try:
        ray.init(log_to_driver=False, logging_level="ERROR")
        order["seconds"] -= time.monotonic() - started
        carry_out(Guest(), order, send)
    except Exception as error:
        send("error", message=f"the probe's job failed: {explain(error)}")
    else:
        send("finished")
    # An orderly shutdown takes a second, and does nothing that Ray does not do anyway.
    os._exit(0)
