import os
from pathlib import Path

# Before NumPy loads. BLAS's threads spin while they wait, which starves the other workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings
from quickspot import Selectors, Trees, _core, train
from quickspot.model.settings import APPEARANCE
from rtsp_server import RtspServer
from toy_data import QUICK, QUICK_SELECTORS, photos

settings.register_profile(
    "quick", max_examples=30, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(params=_core.simd_levels())
def every_simd_level(request):
    before = _core.simd_level()
    _core.set_simd_level(request.param)
    yield
    _core.set_simd_level(before)


@pytest.fixture
def threads():
    """Sets the thread count for the rest of one test."""
    before = _core.thread_count()
    yield _core.set_thread_count
    _core.set_thread_count(before)


@pytest.fixture
def rtsp_server(tmp_path_factory):
    server = RtspServer(tmp_path_factory.mktemp("mediamtx"))
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def benchmark_data():
    folder = Path(os.environ.get("QUICKSPOT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public benchmarks are absent: set QUICKSPOT_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def flag_detector():
    return train(photos(), Trees(**QUICK))


@pytest.fixture(scope="session")
def flag_selectors():
    return train(photos(20), Selectors(**QUICK_SELECTORS, features=APPEARANCE))
