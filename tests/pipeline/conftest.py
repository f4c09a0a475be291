import pytest
from sample_project import SampleProject


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A git checkout, as far as raylint looks, that is the working directory."""
    root = tmp_path.resolve() / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    for name in ("FORCE_COLOR", "CLICOLOR_FORCE", "NO_COLOR", "RAYLINT_CACHE_DIR", "RAYLINT_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    return SampleProject(root)
