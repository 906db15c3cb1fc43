from pathlib import Path

import pytest

from support.live import Box
from support.runtimes import IN_EVERY_TEST, RUNTIMES


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.live)
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def box(tmp_path):
    with Box(tmp_path) as made:
        yield made


@pytest.fixture(params=IN_EVERY_TEST)
def runtime(request, box):
    """Each runtime in turn, installed in the box. Parametrize it indirectly to choose some."""
    box.install(RUNTIMES[request.param])
    return RUNTIMES[request.param]
