import shlex
from contextlib import ExitStack

import pytest

from support import COMMAND, TOKEN, Client, Driver, Front, Layout, Service


def pytest_addoption(parser):
    parser.addoption("--client", action="append", default=[], metavar="NAME=COMMAND", help="a client's driver")


def drivers(config):
    pairs = (option.split("=", 1) for option in config.getoption("client"))
    return {name: shlex.split(command) for name, command in pairs}


def pytest_generate_tests(metafunc):
    if "driver" in metafunc.fixturenames:
        if not (commands := drivers(metafunc.config)):
            raise pytest.UsageError("name a client, as in --client='mine=./driver'")
        metafunc.parametrize("driver", commands.values(), ids=commands)


def pytest_collection_modifyitems(items):
    # The longest test starts first, so that the others run beside it.
    items.sort(key=lambda item: item.path.name != "test_fleet.py")


class World(ExitStack):
    """Starts services and clients, and stops them when the test ends."""

    def __init__(self, directory):
        super().__init__()
        self.store = directory / "ids"

    def serve(self, *flags, layout=None, command=COMMAND):
        service = Service(self.store, layout or Layout(), flags, command)
        self.callback(service.kill)
        return service

    def connect(self, driver, *services, token=TOKEN, name="", urls=lambda usual: usual):
        fronts = [Front(service) for service in services]
        for front in fronts:
            self.callback(front.close)
        client = Client(driver, fronts, urls([front.url for front in fronts]), token, name)
        self.callback(client.kill)
        return client

    def start(self, command, **variables):
        driver = Driver(command, variables)
        self.callback(driver.kill)
        return driver


@pytest.fixture
def world(tmp_path):
    with World(tmp_path) as world:
        yield world


@pytest.fixture
def all_drivers(request):
    return drivers(request.config)
