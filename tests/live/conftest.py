import pytest

from support.live import Box
from support.runtimes import RUNTIMES


@pytest.fixture
def box(tmp_path):
    with Box(tmp_path) as made:
        yield made


@pytest.fixture(params=RUNTIMES, ids=lambda runtime: runtime.name)
def runtime(request, box):
    """Each runtime in turn, installed in the box. Parametrize it indirectly to choose some."""
    box.install(request.param)
    return request.param
