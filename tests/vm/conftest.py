"""Gives each test a virtual machine of its own, once for each row of MACHINES."""

import pytest

from image import image_of, resumed
from kernel import booted_with_large_pages
from machines import ARM64, MACHINES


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


@pytest.fixture(scope="session", params=["debian", "64k"])
def arm64(request, tmp_path_factory):
    """One machine for all the tests of that processor, under each of two kernels."""
    image, scratch = image_of(ARM64), tmp_path_factory.mktemp("arm64")
    with (resumed(ARM64, image, scratch) if request.param == "debian"
          else booted_with_large_pages(image, scratch)) as guest:
        guest.dump_no_cores()
        yield guest
