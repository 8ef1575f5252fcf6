"""Tests for pytest and for unittest, of which one crashes or hangs."""

import ctypes
import os
import threading
import unittest


def climb(route):
    if route == "alps" and os.environ.get("HANG"):
        print("ready", flush=True)
        threading.Event().wait()
    if route == "alps":
        ctypes.memset(8, 0, 1)


class Tour(unittest.TestCase):
    def test_a_walk(self):
        print("walked")

    def test_climb(self):
        for route in ["hills", "alps"]:
            with self.subTest(route=route, day=3):
                climb(route)
