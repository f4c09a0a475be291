"""A test named `test_ray201_...` that asks for `proof` gets fixtures/RAY201/proof."""

import pytest
from proving import FOUNDING, Proof, code_of


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "proof" in getattr(item, "fixturenames", ()) and (code := code_of(item.name)):
            item.add_marker(pytest.mark.ray)
            if code not in FOUNDING:
                item.add_marker(pytest.mark.slow)


@pytest.fixture
def proof(request, tmp_path):
    return Proof.of_rule(code_of(request.node.name), tmp_path)
