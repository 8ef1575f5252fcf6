"""Runs in the guest, as a service: executes the scripts that guest.py sends to its serial port.

A request is a line of JSON and then `input_size` bytes of standard input. The answer is a line of
JSON. Output goes through files, so a script may leave processes running behind it.
"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryFile


def execute(script, given):
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        result = subprocess.run(["bash", "-euo", "pipefail", "-c", script], input=given,
                                stdout=stdout, stderr=stderr, start_new_session=True)
        return {"returncode": result.returncode, "stdout": text_of(stdout),
                "stderr": text_of(stderr)}


def text_of(file):
    return Path(f"/proc/self/fd/{file.fileno()}").read_text(errors="backslashreplace")


def serve(port):
    requests, answers = open(port.fileno(), "rb"), open(port.fileno(), "w")
    print("ready", file=answers, flush=True)
    for line in requests:
        request = json.loads(line)
        answer = execute(request["script"], requests.read(request["input_size"]))
        print(json.dumps(answer), file=answers, flush=True)


with next(Path("/dev").glob("vport*")).open("r+b", buffering=0) as serial_port:
    serve(serial_port)
