"""RAY3xx: Tune, Train, RLlib, Serve and vLLM."""

import shutil

import pytest


def test_ray301_a_restored_trial_loses_its_gpu(proof, tmp_path):
    results = tmp_path / "results"
    proof.env = {"RESULTS": str(results), "TUNE_GLOBAL_CHECKPOINT_S": "0"}
    if proof.ray < 10:  # which copies its state from there only every few minutes
        proof.env["RAY_AIR_LOCAL_CACHE_DIR"] = str(results)

    def saved_as_running(state):
        saved = results.glob("search/experiment_state-*.json")
        return state.uses and any("RUNNING" in path.read_text() for path in saved)

    # Each run is killed at its verdict, as a pre-empted machine would be.
    assert proof.watch(saved_as_running).uses[0].reserved == ["0"]
    interrupted = shutil.copytree(results, tmp_path / "interrupted")
    assert proof.first_use().reserved == []

    proof.mend()
    shutil.rmtree(results)
    shutil.copytree(interrupted, results)
    assert proof.first_use().reserved == ["0"]
    # A fresh run would have made a second trial.
    assert len(list(results.glob("search/fit_*"))) == 1


def test_ray302_the_trial_holds_a_gpu_that_the_trainable_does_not_get(proof):
    state = proof.watch(lambda state: state.uses and state.free.get("GPU") == 1)
    assert state.uses[0].reserved == []
    proof.mend()
    assert proof.first_use().reserved == ["0"]


def test_ray303_a_task_finds_no_bundle(proof):
    proof.run().failed_with("No trial resources are available")
    proof.mend()
    proof.run().finished()


def test_ray304_the_trainer_waits_for_the_trials_gpu(proof):
    proof.stand_in_for("tensorflow")
    state = proof.hang()
    assert [request["GPU"] for request in state.blocked] == [1]
    assert ("GPU" in state.free, state.uses) == (False, [])
    proof.mend()
    assert proof.first_use().reserved == ["0"]


def gpus_that_rllib_reserves(proof):
    # The run ends once its bundles are booked, before anything would use PyTorch.
    proof.prelude = (
        "from ray.rllib.algorithms.algorithm_config import AlgorithmConfig\n"
        "AlgorithmConfig._check_if_correct_nn_framework_installed = lambda *args: None"
    )
    (bundles,) = proof.watch(lambda state: state.groups).groups
    return sum(bundle.get("GPU", 0) for bundle in bundles)


def test_ray311_the_new_stack_ignores_num_gpus(proof):
    if proof.ray < 39:
        pytest.skip("PPO runs on the old API stack, where num_gpus works")
    assert gpus_that_rllib_reserves(proof) == 0
    proof.mend()
    assert gpus_that_rllib_reserves(proof) == 1


def test_ray312_a_gpu_in_ray_init_does_not_reach_the_learner(proof):
    assert gpus_that_rllib_reserves(proof) == 0
    proof.mend()
    assert gpus_that_rllib_reserves(proof) == 1


def test_ray321_the_application_fails_to_deploy(proof):
    proof.run().failed_with("Translater")
    proof.mend()
    proof.run().finished()


def test_ray331_the_ranks_wait_for_their_callers_gpus(proof):
    state = proof.hang()
    assert state.blocked == [{"GPU": 2}]
    assert ("GPU" in state.free, state.uses) == (False, [])
    proof.mend()
    assert {use.card for use in proof.run().finished().uses} == {"0", "1"}


def test_ray332_two_gpus_in_one_bundle_seat_one_rank(proof):
    # The real vLLM raises an error at this point; the stand-in shows the shortfall itself.
    assert [use.card for use in proof.run().finished().uses] == ["0"]
    proof.mend()
    assert {use.card for use in proof.run().finished().uses} == {"0", "1"}
