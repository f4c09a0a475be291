"""RAY2xx: the request is not what was meant."""


def test_ray201_trials_run_one_at_a_time_beside_an_idle_gpu(proof):
    state = proof.queue()
    assert len(state.uses) == 1
    assert state.blocked == [{"CPU": 1, "GPU": 1, "accelerator_type:T4": 1}]
    assert (state.free["CPU"], state.free["GPU"]) == (1, 1)
    proof.mend()
    assert {use.card for use in proof.running_together(2)} == {"0", "1"}


def test_ray202_the_worker_gets_the_node_but_no_gpu(proof):
    proof.stand_in_for("tensorflow")
    assert proof.first_use().reserved == []
    proof.mend()
    assert proof.first_use().reserved == ["0"]


def test_ray203_ray_rejects_the_option(proof):
    proof.run().failed_with("ValueError: Invalid option keyword num_gpu")
    proof.mend()
    assert [use.reserved for use in proof.run().finished().uses] == [["0"]]


def test_ray204_the_group_waits_for_a_custom_resource(proof):
    state = proof.hang()
    assert state.blocked == [{"CPU": 1, "gpu": 1}]
    assert state.free["GPU"] == 2
    proof.mend()
    proof.run().finished()


def test_ray205_ray_rejects_the_request(proof):
    proof.run().failed_with("ValueError", "Use the 'num_cpus' and 'num_gpus' keyword")
    proof.mend()
    assert [use.reserved for use in proof.run().finished().uses] == [["0"]]


def test_ray206_zero_cpus_lift_the_limit(proof):
    state = proof.watch(lambda state: len(state.uses) >= 3)
    assert state.total["CPU"] == state.free["CPU"] == 1
    proof.mend()
    state = proof.queue()
    assert len(state.uses) == 1
    assert state.blocked == [{"CPU": 1}]


def test_ray207_the_amount_is_bytes(proof):
    assert "reserved 4 bytes" in proof.run().finished().output
    proof.mend()
    assert "reserved 4294967296 bytes" in proof.run().finished().output


def test_ray208_options_change_nothing_in_place(proof):
    assert [use.reserved for use in proof.run().uses] == [[]]
    proof.mend()
    assert [use.reserved for use in proof.run().finished().uses] == [["0"]]


def test_ray209_the_cards_own_name_matches_no_node(proof):
    proof.cards = ["Tesla T4"]
    state = proof.hang()
    assert state.blocked == [{"CPU": 1, "GPU": 1, "accelerator_type:Tesla T4": 0.001}]
    assert state.free["accelerator_type:T4"] == 1
    proof.mend()
    assert [use.reserved for use in proof.run().finished().uses] == [["0"]]


def test_ray210_ray_refuses_to_connect(proof):
    proof.nodes = [{"CPU": 1, "GPU": 2}]
    proof.run().failed_with("ValueError: When connecting to an existing cluster")
    proof.mend()
    assert "GPUs: 2" in proof.run().finished().output
