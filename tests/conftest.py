import os
from pathlib import Path

import pytest
from hypothesis import settings
from scipy import stats

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# Each worker has one core, where BLAS threads would only wait on each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SLOW_FIXTURES = {"assert_level", "postgres"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def sample_data():
    return Path(__file__).parents[1] / "sample_data"


@pytest.fixture(scope="session")
def assert_level():
    """Check that p-values from null trials are no smaller than chance allows, at alpha and together."""

    def check(p_values, alpha=0.05):
        trials, alarms = len(p_values), sum(p <= alpha for p in p_values)
        assert trials * alpha >= 5, f"{trials} trials could hardly show a level that is too high"
        assert alarms <= stats.binom.ppf(0.998, trials, alpha), f"{alarms} of {trials}"
        assert stats.combine_pvalues(p_values).pvalue > 0.001, "Fisher's method finds them too small"

    return check


@pytest.fixture
def s3(monkeypatch):
    """URIs on a server on loopback. Each names its endpoint, region and keys: nothing else is contacted."""
    from moto.server import ThreadedMotoServer

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    options = f"scheme=http&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}&region=us-east-1"
    yield lambda path: f"s3://dummy:secret@exports/{path}?{options}&allow_bucket_creation=true"
    server.stop()
