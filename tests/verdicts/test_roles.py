"""Whose code each frame is, what part it plays, and which package it is in."""

import pytest

from reports import abort, crash, explained, frame, libc, lines
from support import explain_reports, failing_thread, inquest

SITE = "/srv/venv/lib/python3.12/site-packages"
GEMS = "/var/lib/gems/3.1.0"


def source(language, file, function="work", **fields):
    return {"function": function, "language": language, "file": file, "line": 3, **fields}


def native(module):
    return frame("work", module)


def classified(report):
    return failing_thread(explained(report)[0])["frames"]


def owners(frames):
    return [(item["role"], item.get("package"), item.get("package_version")) for item in frames]


INSTALLED = [
    (source("python", f"{SITE}/numpy/core/numeric.py"), "numpy", None),
    (source("python", "/usr/lib/python3/dist-packages/six.py"), "six", None),
    (source("python", f"{SITE}/lxml-4.9.1-py3.8.egg/lxml/sax.py"), "lxml", "4.9.1"),
    (source("python", r"C:\Python312\Lib\site-packages\torch\cuda.py"), "torch", None),
    (native(f"{SITE}/numpy.libs/libopenblas64_p.so"), "numpy", None),
    (source("ruby", f"{GEMS}/gems/net-http2-0.18.5/lib/client.rb"), "net-http2", "0.18.5"),
    (native(f"{GEMS}/gems/nokogiri-1.16.2-x86_64-linux/lib/nokogiri.so"), "nokogiri", "1.16.2"),
    (native(f"{GEMS}/extensions/x86_64-linux/3.1.0/pg-1.5.4/pg_ext.so"), "pg", "1.5.4"),
    (source("ruby", f"{GEMS}/bundler/gems/rails-0f3a9c1d2b4e/lib/rails.rb"), "rails", None),
    (source("julia", "/depot/packages/DataFrames/58MUJ/src/join.jl"), "DataFrames", None),
    (native("/app/node_modules/a/node_modules/@img/sharp/sharp.node"), "@img/sharp", None),
    (native("/app/node_modules/.pnpm/re2@1.20.9/node_modules/re2/re2.node"), "re2", "1.20.9"),
    (source("go", "/go/pkg/mod/example.org/pq@v1.10.9/conn.go"), "example.org/pq", "1.10.9"),
    (source("go", "example.org/pq@v1.10.9/conn.go"), "example.org/pq", "1.10.9"),
    (source("rust", "/c/registry/src/index/sha-1-0.10.1/src/lib.rs", module="/app/server"),
     "sha-1", "0.10.1"),
    (source("java", "Db.java", module="/app/lib/sqlite-jdbc-3.45.1.jar"), "sqlite-jdbc", "3.45.1"),
    (source("java", "HikariPool.java", "com.zaxxer.hikari.pool.HikariPool.get"), "HikariCP", None),
    (source("java", "Queue.java", "com.shop.shaded.org.jctools.Queue.poll"), "a shaded library",
     None),
    (native("/opt/conda/envs/ml/lib/libhdf5.so.310"), "libhdf5", None),
    (native("/usr/lib/x86_64-linux-gnu/libcurl.so.4"), "libcurl", None),
    (native("/nix/store/abc123-openssl-3.0.13/lib/libssl.so.3"), "openssl", "3.0.13"),
]

OWN = [
    source("python", "/home/ann/site-packages-audit/main.py"),
    source("python", "/app/queue.py"),
    source("python", "jobs/queue.py"),
    source("ruby", "/app/gems/billing/lib/invoice.rb"),
    source("julia", "/repo/packages/Solver/src/solve.jl"),
    source("julia", "/home/ann/.julia/dev/Solver/src/solve.jl"),
    source("java", "Main.java", module="/app/target/shop-1.0.jar"),
    source("java", "Main.java", module="/app/lib/shop-1.0-SNAPSHOT.jar"),
    source("java", "Dao.java", "com.shop.org.hibernate.Dao.load"),
    source("java", "Box.java", "com.shop.shadedbox.Box.draw"),
    source("python", "jsonify.py"),
    source("java", "Ring.java", "scalable.Ring.add"),
    native("/usr/bin/server"),
    native("/usr/lib/server/worker"),
    native("/app/lib/libcurl.so.4"),
    native("lib/libown.so"),
    native("/app/python_helper.so"),
    frame("rb_codec_decode", "/app/codec.so"),
    source("c++", "/app/hasan_io.cpp"),
]

STANDARD = [
    source("python", "/usr/lib/python3.11/threading.py"),
    source("python", "<frozen importlib._bootstrap>"),
    source("python", "concurrent/futures/thread.py"),
    source("python", "asyncio\\base_events.py"),
    source("python", "smtplib.py"),
    source("ruby", "/usr/lib/ruby/3.1.0/net/http.rb"),
    source("julia", "./array.jl"),
    source("java", "Thread.java", "java.lang.Thread.run"),
    frame("std::vector<int>::at", "/app/server"),
    frame("core::option::unwrap_failed", "/app/server", language="rust"),
    frame("rust_panic", "/app/server", language="rust",
          file="/usr/src/rustc-1.63.0/library/std/src/panicking.rs"),
    frame("panic_abort::__rust_start_panic::abort", "/app/server", language="rust"),
]


def test_installed_code_is_known_by_its_path():
    frames = classified(crash(*(row[0] for row in INSTALLED)))
    assert owners(frames) == [("library", name, version) for _, name, version in INSTALLED]


def test_paths_that_only_look_installed_are_the_users():
    assert owners(classified(crash(*OWN))) == [("user", None, None)] * len(OWN)


def test_standard_libraries_are_known():
    assert {item["role"] for item in classified(crash(*STANDARD))} == {"standard-library"}


@pytest.mark.parametrize("function, header, own_file", [
    ("Py_DECREF", "/opt/env/include/python3.12/object.h", "/app/include/python/object.h"),
    ("PyTuple_GET_SIZE", "/usr/include/python3.11/cpython/tupleobject.h", "/app/tupleobject.h"),
    ("rbimpl_str_new_cstr", "/opt/env/include/ruby-3.4.0/ruby/internal/intern/string.h",
     "/app/include/ruby-glue/string.h"),
    ("GetArrayLength", "/opt/jdk/include/jni.h", "/app/include/my_jni.h"),
    ("jl_svecref", "/opt/julia/include/julia/julia.h", "/app/include/julia/fractal.h"),
    ("v8::Value::QuickIsString", "/opt/env/include/node/v8-value.h", "/app/include/node/tree.h"),
    ("Napi::String::New", "../node_modules/node-addon-api/napi-inl.h", "/app/napi.h"),
])
def test_a_runtimes_header_is_not_blamed(function, header, own_file):
    def blamed(file):
        report, = explained(crash(
            source("c", file, function, module="/app/ext.so", inlined=True),
            source("c", "/app/ext.c", "convert", module="/app/ext.so")))
        return report["diagnosis"]["title"].split(" in ")[-1]

    assert blamed(header) == "convert"
    assert blamed(own_file) == function


def test_a_bare_module_name_is_looked_up_in_the_list_of_modules():
    report = crash(native("libpq.so.5"), modules=[{"path": "/usr/lib/libpq.so.5"}])
    assert owners(classified(report)) == [("library", "libpq", None)]


@pytest.mark.parametrize("function, module, part", [
    ("kill", "/lib/libc.so.6", "abort"),
    ("die", "/usr/lib/libruby-3.1.so.3.1", "abort"),
    ("fatal_error", "/usr/bin/python3.11", "abort"),
    ("tcache_get", "/lib/libc.so.6", "allocator"),
    ("clone", "/lib/libc.so.6", "start-up"),
    ("poll", "/lib/libc.so.6", "waiting"),
])
def test_a_name_has_its_part_only_in_its_module(function, module, part):
    namesakes = [frame(function), frame(function, "/app/server", file="own.c", line=3),
                 source("c", "own.c", function)]
    theirs, *own = classified(abort(frame(function, module), *namesakes))[2:]
    assert theirs["part"] == part
    assert [(item["role"], item.get("part")) for item in own] == [("user", None)] * 3


def test_a_static_program_has_the_systems_code_in_it():
    names = ["__memmove_avx_unaligned", "copy_row", "__libc_start_main"]
    frames = classified(crash(*(frame(name, "/app/server") for name in names)))
    assert [item["role"] for item in frames] == ["system", "user", "system"]


@pytest.mark.parametrize("function", ["free", "kill", "pthread_pool_run"])
def test_the_frame_that_took_a_fault_is_not_skipped(function):
    report = crash(frame(function, "/app/server"), frame("main", "/app/server"),
                   *libc("__libc_start_main"))
    assert explained(report)[0]["diagnosis"]["title"].endswith(f" in {function}")


@pytest.mark.parametrize("function, caller, is_handler", [
    ("default_handler", "dispatch (server + 0x20)", False),
    ("crash_handler", "dispatch (server + 0x20)", False),
    ("default_handler", "n/a (libc.so.6 + 0x3c050)", False),
    ("crash_handler", "n/a (libc.so.6 + 0x3c050)", True),
])
def test_a_handler_in_a_log_needs_its_name_and_a_trampoline(function, caller, is_handler):
    report, = explain_reports("-", input=f"""\
Process 4182 (server) of user 1000 dumped core.

Stack trace of thread 4182:
#0  0x0000555555555110 {function} (server + 0x10)
#1  0x00007f0000001120 {caller}
#2  0x0000555555555130 main (server + 0x30)
""")
    assert failing_thread(report)["frames"][0].get("handler", False) == is_handler


def test_an_installed_program_is_the_users_unless_it_runs_code_of_theirs():
    library = source("python", f"{SITE}/numpy/fft.py")
    program = [source("python", f"{SITE}/tool/cli.py"), source("python", "/srv/venv/bin/tool")]
    alone = classified(crash(library, *program))
    assert owners(alone[:2]) == [("library", "numpy", None), ("user", "tool", None)]
    hosting = classified(crash(source("python", "/app/test_fft.py"), *program))
    assert owners(hosting[:2]) == [("user", None, None), ("library", "tool", None)]


def test_saved_roles_are_worked_out_afresh():
    stale = frame("work", role="system", part="abort", package="libc", package_version="1")
    item, = classified(crash(stale))
    assert owners([item]) == [("user", None, None)] and "part" not in item


def test_debug_says_why_a_frame_was_skipped():
    trace = inquest("explain", "--debug", "-", input=lines([abort("work")])).stderr
    assert "raise is skipped: it is system code of libc, by its module" in trace
    assert "work is skipped" not in trace


def test_debug_says_it_once_of_a_live_process(tmp_path):
    trace = inquest("run", "--debug", "--", "sh", "-c", "kill -SEGV $$", cwd=tmp_path).stderr
    assert trace.count("kill is skipped") == 1


OVERFLOW = {"messages": [{"origin": "fatal", "text": "stack overflow"}]}
SMASHED = {"messages": [{"origin": "fatal", "text": "*** stack smashing detected ***"}]}


@pytest.mark.parametrize("said", [OVERFLOW, SMASHED])
@pytest.mark.parametrize("module, is_named", [("/app/fft.so", True), (f"{SITE}/fft.so", False)])
def test_steps_are_in_code_that_the_user_can_change(said, module, is_named):
    report, = explained(abort(frame("transform", module), source("python", "/app/a.py"), **said))
    steps = report["diagnosis"]["next_steps"]
    assert any("local array" in step and "transform" in step for step in steps) == is_named


def test_a_goroutines_stack_is_not_the_threads():
    report, = explained(crash(source("go", "/app/main.go", "main.descend"), **OVERFLOW))
    assert "debug.SetMaxStack" in report["diagnosis"]["next_steps"][0]


@pytest.mark.parametrize("module, role", [
    ("/usr/lib/python3/dist-packages/jpy.cpython-313-x86_64-linux-gnu.so", "glue"),
    ("/app/jpy_rates.cpython-313-x86_64-linux-gnu.so", "user")])
def test_jpy_is_glue(module, role):
    assert classified(crash(native(module)))[0]["role"] == role
