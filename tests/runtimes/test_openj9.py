"""OpenJ9's Java frames under `run`, with a stand-in that writes a javacore and crashes."""

import re

from support import TESTS, compile_program, failing_thread, functions, in_order, run_reports

CRASH = (TESTS / "logs" / "javacore-gpf.log").read_text()


def crash_with(javacore, folder):
    library = compile_program("java/j9_stand_in.c", folder / "libj9vm29.so", "-shared", "-fPIC")
    (folder / "template").write_text(javacore)
    _, [report] = run_reports(["env", "JAVACORE=template", f"LD_PRELOAD={library}", "true"], folder)
    return failing_thread(report)


def test_java_frames_come_from_the_javacore(tmp_path):
    thread = crash_with(CRASH, tmp_path)
    assert in_order(["run_vm", "media.Codec.decode", "media.Main.main"], functions(thread))
    assert thread["name"] == "main"


def test_an_earlier_thread_dump_is_not_taken_for_the_crash(tmp_path):
    dump = re.sub(r'Dump Event .*', 'Dump Event "user" (00004000) received', CRASH)
    dump = re.sub(r"(?m)^1XHEXCP.*\n", "", dump)
    assert "media.Main.main" not in functions(crash_with(dump, tmp_path))
