import httpx
import pytest

from tests.predict.app.driving import Labeller, serving


@pytest.fixture(scope="session")
def server(finder, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("app"), "--model", "shipped") as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server.address, timeout=120, trust_env=False) as connection:
        yield connection


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(
        viewport={"width": 1100, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )


@pytest.fixture
def new_page(context, server):
    """Opens tabs, and checks that their scripts do not fail and ask nothing of other servers."""
    faults = []

    def opened(address=server.address):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda call: call.url.startswith((address, "data:", "blob:")) or faults.append(call.url))
        # Chromium starts to intercept some time after a page's first route, and a call may slip past meanwhile.
        page.route("**/never-asked", lambda route: route.abort())
        page.goto(address)
        page.wait_for_selector("[aria-selected=true]")
        return page

    yield opened
    for page in context.pages:
        page.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def tab(page):
    return Labeller(page)


@pytest.fixture
def crops(shards, tmp_path):
    """A folder of a.png, b.png and c.png, from azimuths 40, 140 and 240."""
    for name, (picture, box) in zip("abc", shards[0].pictures([2, 7, 12]), strict=True):
        picture.crop(box).convert("RGB").save(tmp_path / f"{name}.png")
    return tmp_path
