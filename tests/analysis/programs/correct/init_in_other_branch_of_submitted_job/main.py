# args: --ray-version 2.46
import ray

from ray.job_submission import JobSubmissionClient
JobSubmissionClient().submit_job(entrypoint="python t.py --gpus 1 --address auto")
