#include "names/dialect.h"
#include "names/language.h"

DEFINE_LANGUAGE(PYTHON) = {
    .title = "Python",
    .sentry_platform = "python",
    .colour = "green",
    .extensions = WORDS(".py"),
};

#define STANDARD_LIBRARY .role = ROLE_STANDARD, .package = "Python's standard library"

/* A frozen program has no folders, so only their names show the modules that stacks pass through.
 */
static const char *const frozen_modules[] = {"asyncio/*",
                                             "collections/*",
                                             "concurrent/*",
                                             "ctypes/*",
                                             "email/*",
                                             "encodings/*",
                                             "http/*",
                                             "importlib/*",
                                             "json/*",
                                             "logging/*",
                                             "multiprocessing/*",
                                             "re/*",
                                             "sqlite3/*",
                                             "tkinter/*",
                                             "unittest/*",
                                             "urllib/*",
                                             "xml/*",
                                             "zipfile/*",
                                             "contextlib.py",
                                             "copy.py",
                                             "functools.py",
                                             "gzip.py",
                                             "os.py",
                                             "pathlib.py",
                                             "pickle.py",
                                             "queue.py",
                                             "runpy.py",
                                             "sched.py",
                                             "selectors.py",
                                             "shutil.py",
                                             "socket.py",
                                             "socketserver.py",
                                             "ssl.py",
                                             "subprocess.py",
                                             "tarfile.py",
                                             "tempfile.py",
                                             "threading.py",
                                             "weakref.py",
                                             "zipfile.py",
                                             "PyInstaller/*",
                                             "pyimod0*",
                                             NULL};

DEFINE_DIALECT(cpython) = {
    .title = "CPython",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libpython*"),
    .module_paths = WORDS("*/lib-dynload/*"),
    .programs = WORDS("python3", "python", "Python"),
    .functions = WORDS("_Py*", "Py_*", "PyEval_*", "PyObject_*", "PyRun_*", "PyVectorcall_*",
                       "PyCFunction_*", "pymain_*", "pyrun_*", "cfunction_*", "method_vectorcall*",
                       "slot_tp_*", "faulthandler_*"),
    .sources = WORDS("*Python/pylifecycle.c"),
    .parts =
        {
            [PART_ABORT] = WORDS("Py_FatalError*", "fatal_error", "fatal_error_exit"),
            [PART_HANDLER] = WORDS("faulthandler_fatal_error"),
        },
    .rules = RULES({LANGUAGE_PYTHON,
                    .files = WORDS("<frozen *", "*/lib/python[23]*", "*/lib64/python[23]*",
                                   "*/base_library.zip/*", "*\\[lL]ib\\*"),
                    .unless_files = WORDS("*-packages[/\\]*"), STANDARD_LIBRARY},
                   {LANGUAGE_PYTHON, .files = frozen_modules, STANDARD_LIBRARY},
                   {LANGUAGE_PYTHON, .functions = WORDS("wait", "sleep", "select"),
                    .part = PART_WAITING}),
    .settings = WORDS("PYTHONMALLOC", "PYTHONFAULTHANDLER", "PYTHON_GIL"),
    .stack_setting = "`threading.stack_size`",
};
