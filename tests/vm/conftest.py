"""Gives each test a virtual machine of its own, once for each row of MACHINES."""

import pytest

from image import image_of, resumed
from machines import MACHINES


@pytest.fixture(scope="session", params=MACHINES, ids=lambda machine: machine.architecture)
def machine(request):
    return request.param


@pytest.fixture(scope="session")
def image(machine):
    return image_of(machine)


@pytest.fixture
def guest(machine, image, tmp_path):
    with resumed(machine, image, tmp_path) as guest:
        yield guest
