import pytest

from tour_tests import climb


class TestRoutes:
    @pytest.mark.parametrize("route", ["hills", "alps"])
    def test_climb(self, route):
        print("climbed", route, flush=True)
        climb(route)
