"""RAY4xx: it will never be scheduled."""


def test_ray401_a_gpu_task_waits_for_its_cpu(proof):
    state = proof.hang()
    assert state.blocked == [{"CPU": 1, "GPU": 1}]
    assert ("CPU" in state.total, state.free["GPU"]) == (False, 1)
    proof.mend()
    assert [use.reserved for use in proof.run().finished().uses] == [["0"]]


def test_ray402_the_request_waits_on_an_idle_cluster(proof):
    state = proof.hang()
    assert state.blocked == [{"CPU": 4, "GPU": 1}]
    assert state.free["CPU"] == state.total["CPU"] == 2
    proof.mend()
    proof.run().finished()


def test_ray403_the_second_actor_never_starts(proof):
    state = proof.hang(after_uses=1)
    assert [use.reserved for use in state.uses] == [["0", "1"]]
    assert state.blocked == [{"CPU": 1, "GPU": 2}]
    proof.mend()
    assert {use.card for use in proof.run().finished().uses} == {"0", "1"}


def test_ray404_the_implicit_cpu_does_not_fit(proof):
    proof.run().failed_with("ValueError", "cannot fit into any bundles")
    proof.mend()
    assert [use.reserved for use in proof.run().finished().uses] == [["0"]]


def test_ray405_waiting_frees_the_cpu_but_not_the_gpu(proof):
    state = proof.hang()
    assert state.blocked == [{"CPU": 1, "GPU": 1}]
    assert ("GPU" in state.free, state.free["CPU"], state.uses) == (False, 2, [])
    proof.mend()
    proof.run().finished()


def test_ray406_the_read_waits_for_the_trials_cpus(proof):
    state = proof.hang()
    assert [request["CPU"] for request in state.blocked] == [1]
    assert "CPU" not in state.free
    proof.mend()
    proof.run().finished()
