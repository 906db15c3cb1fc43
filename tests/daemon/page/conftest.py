import pytest

from support.browser import Visitor, chromium


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def new_visitor(browser, real_time_machine):
    """Visitors leave before the machine's daemon stops, which their pages would log."""
    made = []

    def make(**options):
        made.append(Visitor(browser, **options))
        return made[-1]

    yield make
    for visitor in made:
        visitor.leave()


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()


@pytest.fixture
def host(real_time_machine):
    return real_time_machine
