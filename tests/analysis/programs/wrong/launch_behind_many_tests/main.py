# args: --ray-version 2.61
# want: RAY101
import ray


@ray.remote
def cluster(batches):
    import cuml

    rows = [batch for batch in batches if batch]
    if not rows:
        raise ValueError("no rows")
    return cuml.cluster.HDBSCAN().fit(rows)


def start(job, batches):
    if job.skip_0:
        return job.done_0
    if job.skip_1:
        return job.done_1
    if job.skip_2:
        return job.done_2
    if job.skip_3:
        return job.done_3
    if job.skip_4:
        return job.done_4
    if job.skip_5:
        return job.done_5
    if job.skip_6:
        return job.done_6
    if job.skip_7:
        return job.done_7
    if job.skip_8:
        return job.done_8
    if job.skip_9:
        return job.done_9
    if job.skip_10:
        return job.done_10
    if job.skip_11:
        return job.done_11
    if job.skip_12:
        return job.done_12
    if job.skip_13:
        return job.done_13
    if job.skip_14:
        return job.done_14
    if job.skip_15:
        return job.done_15
    if job.skip_16:
        return job.done_16
    if job.skip_17:
        return job.done_17
    if job.skip_18:
        return job.done_18
    if job.skip_19:
        return job.done_19
    if job.skip_20:
        return job.done_20
    if job.skip_21:
        return job.done_21
    if job.skip_22:
        return job.done_22
    if job.skip_23:
        return job.done_23
    if job.skip_24:
        return job.done_24
    if job.skip_25:
        return job.done_25
    if job.skip_26:
        return job.done_26
    if job.skip_27:
        return job.done_27
    if job.skip_28:
        return job.done_28
    if job.skip_29:
        return job.done_29
    if job.skip_30:
        return job.done_30
    if job.skip_31:
        return job.done_31
    if job.skip_32:
        return job.done_32
    if job.skip_33:
        return job.done_33
    if job.skip_34:
        return job.done_34
    if job.skip_35:
        return job.done_35
    if job.skip_36:
        return job.done_36
    if job.skip_37:
        return job.done_37
    if job.skip_38:
        return job.done_38
    if job.skip_39:
        return job.done_39
    if job.skip_40:
        return job.done_40
    return cluster.remote(batches)
