"""RAY5xx: cluster definitions. Ray's own side of each; Kubernetes and CUDA are not run."""

import os
import shutil
from pathlib import Path

import example_projects
import pytest

ONE_GPU = '{"CPU": 1, "GPU": 1}'


def autoscale(proof, request=ONE_GPU):
    return proof.run([proof.python, str(Path(__file__).with_name("autoscale.py")), request])


def rewrite(proof, name, old, new):
    file = proof.folder / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def errors(proof):
    findings = example_projects.check(proof.folder, "--ray-version", f"2.{proof.ray}")
    return [each["code"] for each in findings if each["severity"] == "error"]


def test_ray501_the_shell_mangles_the_json(proof):
    proof.run(["bash", "start.sh"]).failed_with("not a valid JSON")
    proof.mend()
    proof.run(["bash", "start.sh"]).finished()


def test_ray501_ray_start_rejects_each_kind_of_value(proof):
    for command, message in [
        ("ray start --head --num-cpus=500m", "not a valid integer"),
        ("ray start --head --num_gpus=1", "No such option"),
        ("""ray start --head --resources='{"GPU": 1}'""", "GPU"),
        ("""ray start --head --resources='{"disk": 0.5}'""", "whole numbers"),
        ("CUDA_VISIBLE_DEVICES=0 ray start --head --num-gpus=2", "Attempting to start raylet"),
    ]:
        (proof.folder / "start.sh").write_text(f"{command} --port=0 --include-dashboard=false\n")
        proof.run(["bash", "start.sh"]).failed_with(message)
        assert errors(proof) == ["RAY501"]


def test_ray501_the_launcher_rejects_minimums_above_the_maximum(proof):
    (proof.folder / "start.sh").unlink()
    shutil.copy(example_projects.FIXTURES / "RAY503/proof/cluster.yaml", proof.folder)
    rewrite(proof, "cluster.yaml", "max_workers: 0", "min_workers: 5")
    autoscale(proof).failed_with("smaller than the sum of `min_workers`")
    assert errors(proof) == ["RAY501"]


def test_ray502_the_node_type_beats_the_flag(proof):
    assert "CPUs: 2.0" in proof.run([proof.python, "launch.py"]).finished().output
    proof.mend()
    assert "CPUs: 0.0" in proof.run([proof.python, "launch.py"]).finished().output


def test_ray503_the_autoscaler_adds_no_node(proof):
    assert "adds: []" in autoscale(proof).finished().output
    proof.mend()
    assert "adds: ['gpu']" in autoscale(proof).finished().output


def test_ray504_the_autoscaler_overlooks_mig_slices(proof):
    assert "adds: []" in autoscale(proof).finished().output
    proof.mend()
    assert "adds: ['slices']" in autoscale(proof).finished().output


def test_ray504_the_autoscaler_raises_without_a_cpu_figure(proof):
    rewrite(proof, "cluster.yaml", "cpu: 4, ", "")
    autoscale(proof).failed_with("failed to detect `CPU`")
    assert errors(proof) == ["RAY504"]
    # Whether a request is enough depends on the version, for Ray and for raylint alike.
    rewrite(proof, "cluster.yaml", "limits: {nvidia.com/mig-1g.10gb: 1}", "requests: {cpu: 4}")
    assert errors(proof) == ["RAY504"] * (autoscale(proof).status != 0)


def test_ray505_ray_hands_one_process_both_slices(proof):
    assert "slices: 2" in proof.run(["bash", "start.sh"]).finished().output
    proof.mend()
    assert "slices: 1" in proof.run(["bash", "start.sh"]).finished().output


def test_ray506_a_confined_node_counts_the_whole_host(proof):
    if not shutil.which("taskset") or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs taskset and two CPUs")
    proof.env["SLURM_CPUS_PER_TASK"] = "1"
    job = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "bash", "job.sbatch"]
    assert "CPUs: 1.0" not in proof.run(job).finished().output
    proof.mend()
    assert "CPUs: 1.0" in proof.run(job).finished().output


def test_ray507_both_nodes_hand_out_the_first_card(proof):
    replay = [proof.python, "replay.py"]
    assert "cards: ['0', '0']" in proof.run(replay).finished().output
    proof.mend()
    assert "cards: ['0', '1']" in proof.run(replay).finished().output
