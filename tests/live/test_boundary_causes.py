"""Each mistake between native code and a runtime gets its root cause, and no look-alike does."""

import shutil
from pathlib import Path

import pytest

from causes import MISTAKES, assert_root_cause, crash_report, from_core
from compilers import compile_csharp, compile_go
from support import compile_program, execute, find_runtime, missing, run_reports

JNA = Path("/usr/share/java/jna.jar")
NONE_IS_IMMORTAL = "import sys; print(sys.version_info >= (3, 12))"


def ask(*command):
    return execute(command).stdout.split()


def build_library(source, output, *includes):
    compile_program(MISTAKES / source, output, "-shared", "-fPIC", "-w",
                    *(f"-I{folder}" for folder in includes))


def build_python(python, folder):
    includes = ask(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))")
    build_library("python_mistakes.c", folder / "mistakes.so", *includes)
    return [python, Path(shutil.copy(MISTAKES / "caller.py", folder)).name]


def build_ruby(ruby, folder):
    includes = ask(ruby, "-e", "puts RbConfig::CONFIG.values_at('rubyhdrdir', 'rubyarchhdrdir')")
    build_library("ruby_mistakes.c", folder / "ruby_mistakes.so", *includes)
    return [ruby, MISTAKES / "caller.rb"]


def build_java(java, folder):
    if not JNA.exists():
        missing("JNA")
    jdk = Path(java).resolve().parent.parent
    build_library("java_mistakes.c", folder / "libjava_mistakes.so", jdk / "include",
                  jdk / "include/linux")
    compiled = execute([jdk / "bin/javac", "-cp", JNA, "-d", folder, MISTAKES / "Caller.java"])
    assert compiled.returncode == 0, compiled.stderr
    return [java, "-Xmx64m", "-XX:TieredStopAtLevel=1", "-Djava.library.path=.", "-cp", f"{JNA}:.",
            "Caller"]


def build_julia(julia, folder):
    build_library("julia_mistakes.c", folder / "libmistakes.so")
    return [julia, "--startup-file=no", "--threads=3", MISTAKES / "caller.jl"]


def build_node(node, folder):
    build_library("node_mistakes.c", folder / "node_mistakes.node",
                  Path(node).resolve().parent.parent / "include/node")
    return [node, MISTAKES / "caller.js"]


def build_go(go, folder):
    shutil.copy(MISTAKES / "caller.go", folder)
    compile_go(go, folder, "caller", "caller.go", cgo=True)
    return ["./caller"]


def build_dotnet(dotnet, folder):
    compile_csharp(dotnet, MISTAKES / "Caller.cs", folder)
    return [dotnet, "Caller.dll"]


BUILDERS = {"python": build_python, "ruby": build_ruby, "java": build_java, "julia": build_julia,
            "node": build_node, "go": build_go, "dotnet": build_dotnet}


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    """Builds each runtime's programs once, and gives a test its own copy and the command."""
    built = {}

    def copy_to(folder, runtime):
        if runtime not in built:
            source = tmp_path_factory.mktemp(runtime)
            build_library("plain.c", source / "libplain.so")
            program = find_runtime(runtime.upper()) or missing(runtime)
            built[runtime] = source, BUILDERS[runtime](program, source)
        shutil.copytree(built[runtime][0], folder, dirs_exist_ok=True)
        return built[runtime][1]

    return copy_to


def case(runtime, name, root_cause=None, *phrases, slow=False, debian=False):
    """`debian` is for what needs a package of Debian's, or a version that is as old."""
    marks = [pytest.mark.slow] if slow or runtime in ("julia", "go", "dotnet") else []
    marks += [] if debian or runtime == "java" else [pytest.mark.runtime(runtime)]
    return pytest.param(runtime, name, root_cause, phrases, marks=marks, id=f"{runtime}-{name}")


@pytest.mark.parametrize("runtime, name, root_cause, phrases", [
    case("ruby", "overwritten", "library-overwritten", "libplain.so was written in place at 2"),
    case("ruby", "overwritten_by_another", "library-overwritten", "libplain.so"),
    case("ruby", "cut_short", "library-overwritten", "empty"),
    case("python", "overwritten_and_not_called", "library-overwritten", "libspare.so"),
    case("python", "overwritten_and_innocent", None, "Apart from this crash, libspare.so"),
    case("python", "renamed_over"),
    case("python", "written_before_loading"),

    case("python", "without_lock", "lock-not-held", "make_list in mistakes.so", "the GIL"),
    case("ruby", "without_lock", "lock-not-held", "read_bad_object", "rb_thread_call_with_gvl"),
    case("python", "on_foreign_thread", "wrong-thread", "PyGILState_Ensure"),
    case("ruby", "on_foreign_thread", "wrong-thread", "make_strings", "rb_thread_create"),
    case("ruby", "callback_on_foreign_thread", "wrong-thread", "libplain.so", "queue"),
    case("julia", "on_foreign_thread", "wrong-thread", "jl_adopt_thread"),
    case("node", "inAsyncWork", "wrong-thread", "execute in node_mistakes.node", "threadsafe"),
    case("java", "borrowedEnvironment", "wrong-thread", 'of thread "main"', slow=True),
    case("java", "nullEnvironment", "wrong-thread", "is null", "AttachCurrentThread", slow=True),
    case("python", "bad_argument"),
    case("python", "own_crash_without_lock"),
    case("ruby", "bad_argument"),
    case("node", "badArgument"),

    case("java", "staleArgument", "stale-reference", "the variable remembered", "NewGlobalRef"),
    case("java", "pendingException", "pending-exception", "NoClassDefFoundError (shop/Missing)"),
    case("java", "rememberedAndInnocent"),
    case("node", "staleHandle", "stale-reference", "the variable kept", "napi_create_reference"),
    case("node", "keptAndBadArgument"),
    case("node", "giveUp", None, "the sensor is on fire"),
    case("java", "staleOnHeap", "stale-reference", "on the heap", "java.lang.String", slow=True),
    case("java", "deletedGlobal", "stale-reference", "has been deleted", slow=True),
    case("java", "clearedWeak", "stale-reference", "weak reference", slow=True),
    case("java", "deletedLocal", "stale-reference", "DeleteLocalRef", slow=True),
    case("java", "localOfAnotherThread", "stale-reference", "of another thread", slow=True),
    case("java", "renewedOnHeap", slow=True),
    case("java", "goodGlobal", slow=True),
    case("ruby", "unmarked_object", "stale-reference", "listener", "rb_gc_register_address",
         debian=True),
    case("ruby", "marked_object"),
    case("ruby", "unmarked_object_unused"),
    case("python", "unchecked_result", "pending-exception", "AttributeError", "'rows'"),
    case("python", "crash_while_raising", None, "ValueError (no such port)"),
    case("python", "uncounted_callback", "reference-count", "the variable listener", "Py_INCREF",
         debian=True),
    case("python", "lost_references", "reference-count", "mistakes.borrow_none in mistakes.so",
         "deallocating None", debian=True),
    case("python", "freed_argument", "reference-count", "samples still holds a bytearray",
         debian=True),
    case("python", "give_up", None, "the sensor is on fire"),

    case("python", "collected_cffi_callback", "collected-callback", "ffi.callback", debian=True),
    case("ruby", "collected_callback", "collected-callback", "listener", "Fiddle::Closure"),
    case("ruby", "collected_ffi_callback", "collected-callback", "FFI::Function", debian=True),
    case("julia", "collected_callback", "collected-callback", "@cfunction"),
    case("dotnet", "collectedCallback", "collected-callback", "Listener", "GCHandle"),
    case("python", "collected_callback_on_heap", "collected-callback", "CFUNCTYPE"),
    case("python", "free_closure_that_jumps", "collected-callback", "listener"),
    case("python", "other_code_that_jumps"),
    case("python", "callback_on_heap_with_bad_object"),
    case("python", "live_callback_beside_collected_one"),
    case("python", "collected_callback_called_last", "collected-callback", "CFUNCTYPE",
         debian=True),
    case("python", "live_callback_called_last"),
    case("python", "only_free_chunk", "collected-callback", "is free memory", debian=True),
    case("python", "chunk_in_use", debian=True),
    case("python", "callback_with_wrong_types"),
    case("python", "callback_that_crashes"),

    case("java", "handlerThatLeaves", "replaced-handler", "libplain.so replaced", slow=True),
    case("java", "noHandler", "replaced-handler", "libplain.so", "default action", slow=True),
    case("ruby", "replaced_handler", "replaced-handler", "libplain.so replaced Ruby's", slow=True),
    case("julia", "replaced_handler", "replaced-handler", "libplain.so replaced Julia's"),
    case("julia", "replaced_handler_at_safepoint", "replaced-handler", "safepoint"),
    case("node", "replacedHandler", "replaced-handler", "node_mistakes.node replaced"),
    case("julia", "no_handler_at_safepoint", "replaced-handler", "libplain.so", "safepoint"),
    case("julia", "replaced_handler_while_allocating", "replaced-handler", "libplain.so"),
    case("julia", "replaced_handler_over_litter", "replaced-handler", "libplain.so replaced"),
    case("node", "noHandler", "replaced-handler", "node_mistakes.node", "default action"),
    case("go", "handlerThatLeaves", "replaced-handler", "libplain.so replaced the Go runtime's"),
    case("go", "noHandler", "replaced-handler", "libplain.so", "default action"),
    case("go", "handlerOnOwnStack", "replaced-handler", "libplain.so", "SA_ONSTACK"),
    case("dotnet", "handlerThatLeaves", "replaced-handler", "libplain.so replaced .NET's"),
    case("dotnet", "noHandler", "replaced-handler", "libplain.so", "default action"),
    case("java", "handlerPutBack", "replaced-handler", "libplain.so put", "SA_SIGINFO", slow=True),
    case("java", "handlerRestored", slow=True),
    case("go", "handlerThatChains"),
    case("dotnet", "handlerThatChains"),
    case("java", "handlerThatChains"),
    case("java", "handlerAndRealCrash", slow=True),
    case("julia", "own_crash"),

    case("ruby", "reader_at_exit", "crash-at-exit", "close_table in libplain.so", "main thread"),
    case("java", "readerAtExit", "crash-at-exit", "close_table in libplain.so", slow=True),
    case("python", "after_finalizing", "crash-at-exit", "after it had shut down", debian=True),
    case("python", "callback_after_finalizing", "crash-at-exit", "after it had shut down",
         debian=True),
    case("python", "exit_overtakes_crash_handler", "crash-at-exit", "keep_reading"),
    case("python", "crash_while_joined"),
    case("python", "crash_while_joined_by_exit_handler"),

    case("python", "truncated_by_cffi", "truncated-pointer", "ffi.cdef", debian=True),
    case("ruby", "truncated", "truncated-pointer", "Fiddle::TYPE_VOIDP"),
    case("java", "truncated", "truncated-pointer", "`Pointer`", slow=True),
    case("julia", "truncated", "truncated-pointer", "Ptr{Cvoid}"),
    case("dotnet", "truncated", "truncated-pointer", "IntPtr"),
    case("python", "truncated_and_freed", "truncated-pointer", "restype"),
    case("python", "number_as_pointer"),
    case("python", "small_stack", "small-stack", "256 KiB", "threading.stack_size"),
    case("java", "smallStack", "small-stack", "-Xss", slow=True),
    case("python", "runaway_recursion"),
    case("python", "misaligned", "misaligned-data", "16 bytes", "ctypes"),
    case("ruby", "misaligned", "misaligned-data", "Fiddle::Pointer"),
    case("java", "misaligned", "misaligned-data", "Memory.align", slow=True),
    case("julia", "misaligned", "misaligned-data", "unsafe_wrap"),
])
def test_mistake(runtime, name, root_cause, phrases, prepare, tmp_path):
    command = prepare(tmp_path, runtime)
    if name == "lost_references" and ask(command[0], "-c", NONE_IS_IMMORTAL) == ["True"]:
        pytest.skip("this Python has no count of the references to None")
    assert_root_cause(crash_report([*command, name], tmp_path), root_cause, *phrases)


@pytest.mark.parametrize("runtime, name, root_cause", [
    ("ruby", "overwritten", "library-overwritten"),
    ("python", "without_lock", "lock-not-held"),
    ("python", "collected_callback", "collected-callback"),
    ("python", "reader_at_exit", "crash-at-exit"),
    ("python", "bad_argument", None),
    ("python", "unchecked_result", "pending-exception"),
    pytest.param("java", "staleOnHeap", "stale-reference", marks=pytest.mark.slow),
    pytest.param("java", "pendingException", "pending-exception", marks=pytest.mark.slow),
    pytest.param("julia", "collected_callback", "collected-callback", marks=pytest.mark.slow),
])
def test_mistake_in_a_core(runtime, name, root_cause, prepare, tmp_path):
    command = [*prepare(tmp_path, runtime), name]
    report = from_core(command, tmp_path, passing="SIGSEGV" if runtime == "java" else None)
    assert_root_cause(report, root_cause)


@pytest.mark.slow
def test_harmless_fault_of_a_jvm_at_which_gdb_stopped(prepare, tmp_path):
    report = from_core([*prepare(tmp_path, "java"), "handlerThatChains"], tmp_path)
    assert_root_cause(report, None, "on purpose", "nostop")
    assert report["diagnosis"]["confidence"] == "possible"


@pytest.mark.parametrize("name", ["null_string", "null_bytes"])
def test_bad_pointer_through_an_ffi_leads_to_its_caller(name, prepare, tmp_path):
    diagnosis = crash_report([*prepare(tmp_path, "python"), name], tmp_path)["diagnosis"]
    assert diagnosis["confidence"] == "likely"
    assert "culprit" not in diagnosis
    steps = " ".join(diagnosis["next_steps"])
    assert f"Check what {name} passes to " in steps
    assert "report it there" not in steps


def test_runtime_is_not_blamed_for_an_object_that_native_code_may_have_damaged(prepare, tmp_path):
    command = [*prepare(tmp_path, "python"), "damaged_object"]
    diagnosis = crash_report(command, tmp_path)["diagnosis"]
    assert diagnosis["confidence"] == "likely"
    assert not diagnosis.keys() & {"culprit", "root_cause"}
    assert "libplain.so" in diagnosis["next_steps"][0]


def test_plain_exit_of_ruby_in_a_callback_is_no_crash(prepare, tmp_path):
    result, reports = run_reports([*prepare(tmp_path, "ruby"), "exit_in_callback"], tmp_path)
    assert (result.returncode, reports) == (1, [])
