"""The package and version of a live process's frames, from package managers' records."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from support import compile_program, execute, failing_thread, run_reports


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def owners(command, folder):
    _, (report,) = run_reports(command, folder)
    return {frame.get("function"): (frame["role"], frame.get("package"),
                                    frame.get("package_version"))
            for frame in failing_thread(report)["frames"]}


@pytest.mark.parametrize("origin, installer, role", [
    ({"archive_info": {}}, "pip", "library"),
    ({"dir_info": {}}, "conda", "library"),
    ({"dir_info": {}}, "pip", "user"),
])
def test_python_packages(python, tmp_path, origin, installer, role):
    write(tmp_path / "site-packages", {
        "imaging/__init__.py": "import os\ndef decode():\n    os.abort()\n",
        "imaging_extras-9.0.dist-info/RECORD": "imaging/extras.py,,\n",
        "pillbox-10.2.0.dist-info/RECORD": "imaging/__init__.py,,\n",
        "pillbox-10.2.0.dist-info/INSTALLER": installer,
        "pillbox-10.2.0.dist-info/direct_url.json": json.dumps(origin),
    })
    write(tmp_path, {"main.py": f"import sys\nsys.path.append('{tmp_path}/site-packages')\n"
                                "import imaging\nimaging.decode()\n"})
    found = owners([python, tmp_path / "main.py"], tmp_path)
    assert found["decode"] == (role, "pillbox", "10.2.0")
    assert found["<module>"] == ("user", None, None)


@pytest.mark.parametrize("listed, owner", [
    ("lib/libcodec.so", ("library", "lib-codec", "2.1")),
    ("lib/libcodec.so.1", ("user", None, None)),
])
def test_conda_packages(python, tmp_path, listed, owner):
    write(tmp_path, {"lib/codec.c": "int decode(int *data) { return *data; }\n",
                     "conda-meta/lib-codec-2.1-h0_1.json": json.dumps({"files": [listed]})})
    library = tmp_path / "lib/libcodec.so"
    compile_program(tmp_path / "lib/codec.c", library, "-shared", "-fPIC")
    script = f"import ctypes; ctypes.CDLL('{library}').decode(None)"
    assert owners([python, "-c", script], tmp_path)["decode"] == owner


def test_debian_packages(tmp_path):
    version = subprocess.check_output(["dpkg-query", "-Wf", "${Version}\n", "zlib1g"], text=True)
    script = "import ctypes; ctypes.CDLL('libz.so.1').deflateEnd(8)"
    found = owners(["/usr/bin/python3", "-c", script], tmp_path)
    assert found["deflateEnd"] == ("library", "zlib1g", version.split()[0])


def test_jars(java, tmp_path):
    write(tmp_path, {
        "Codec.java": """package shop.codec;
            public class Codec {
                public static void decode() throws Exception {
                    java.lang.reflect.Field field =
                        sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                    field.setAccessible(true);
                    ((sun.misc.Unsafe) field.get(null)).putAddress(0, 0);
                }
            }""",
        "Main.java": """package shop;
            public class Main {
                public static void main(String[] a) throws Exception { shop.codec.Codec.decode(); }
            }"""})
    javac = Path(os.path.realpath(java)).with_name("javac")
    assert execute([javac, "-d", ".", "Codec.java", "Main.java"], cwd=tmp_path).returncode == 0
    with zipfile.ZipFile(tmp_path / "codec-core-2.1.jar", "w") as jar:
        jar.write(tmp_path / "shop/codec/Codec.class", "shop/codec/Codec.class")
    with zipfile.ZipFile(tmp_path / "bundle-9.0.jar", "w") as jar:
        jar.write(tmp_path / "shop/codec/Codec.class", "shaded/shop/codec/Codec.class")
    class_path = f"{tmp_path}/bundle-9.0.jar:{tmp_path}/codec-core-2.1.jar:{tmp_path}"
    found = owners([java, "-cp", class_path, "shop.Main"], tmp_path)
    assert found["shop.codec.Codec.decode"] == ("library", "codec-core", "2.1")
    assert found["shop.Main.main"] == ("user", None, None)
