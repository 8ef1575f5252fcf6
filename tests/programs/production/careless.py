"""Crashes with secrets in its arguments, its locals and its source."""

import ctypes
import os
import sys


def query(path, password, x, y, url):
    ctypes.string_at(8, len(dict(api_key="planted-in-source")))


VALUES = ["inputs/03.mol", "planted-in-local", sys.argv[2], os.environ["DEPLOY_TOKEN"],
          "postgres://al:planted-in-url@db.example/shop"]
query(*VALUES)
