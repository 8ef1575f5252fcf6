"""Keeps every order that it has handled, up to 1 GiB."""

import time

seen = []


def remember(number):
    seen.append(bytearray(b"x") * 200_000)


for number in range(5000):
    remember(number)
    time.sleep(0.002)
