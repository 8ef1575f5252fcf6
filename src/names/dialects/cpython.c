#include "names/interface.h"
#include "names/language.h"

DEFINE_LANGUAGE(PYTHON) = {
    .title = "Python",
    .sentry_platform = "python",
    .colour = "green",
    .extensions = WORDS(".py"),
};

#define STANDARD_LIBRARY .role = ROLE_STANDARD, .package = "Python's standard library"

/* In a frozen program, paths start at the module, so only its name shows whose it is. */
/* clang-format off */
#define FOLDER(name) name "[/\\\\]*"
static const char *const frozen_modules[] = {
    FOLDER("asyncio"), FOLDER("collections"), FOLDER("concurrent"), FOLDER("ctypes"),
    FOLDER("curses"), FOLDER("dbm"), FOLDER("email"), FOLDER("encodings"), FOLDER("http"),
    FOLDER("importlib"), FOLDER("json"), FOLDER("logging"), FOLDER("multiprocessing"),
    FOLDER("pathlib"), FOLDER("re"), FOLDER("sqlite3"), FOLDER("tkinter"), FOLDER("unittest"),
    FOLDER("urllib"), FOLDER("wsgiref"), FOLDER("xml"), FOLDER("xmlrpc"), FOLDER("zipfile"),
    FOLDER("zoneinfo"), FOLDER("PyInstaller"), "argparse.py", "base64.py", "bz2.py", "codecs.py",
    "configparser.py", "contextlib.py", "copy.py", "csv.py", "dataclasses.py", "datetime.py",
    "decimal.py", "enum.py", "fnmatch.py", "ftplib.py", "functools.py", "genericpath.py",
    "getpass.py", "glob.py", "gzip.py", "hashlib.py", "imaplib.py", "inspect.py", "linecache.py",
    "lzma.py", "ntpath.py", "os.py", "pathlib.py", "pickle.py", "pkgutil.py", "platform.py",
    "posixpath.py", "queue.py", "random.py", "runpy.py", "sched.py", "selectors.py", "shelve.py",
    "shutil.py", "signal.py", "smtplib.py", "socket.py", "socketserver.py", "sre_*.py", "ssl.py",
    "subprocess.py", "tarfile.py", "tempfile.py", "threading.py", "tokenize.py", "traceback.py",
    "typing.py", "uuid.py", "warnings.py", "weakref.py", "webbrowser.py", "zipfile.py",
    "zipimport.py", "_*_abc.py", "_strptime.py", "_weakrefset.py", "pyimod0*", "pyi_rth_*",
    "pyiboot0*", NULL,
};
/* clang-format on */

static const struct interface cpython_interface = {
    .title = "Python's C API",
    .lock = "the GIL",
    .language = LANGUAGE_PYTHON,
    .functions = WORDS("Py*", "_Py*"),
    .unrestricted =
        WORDS("PyGILState_*", "PyEval_*Thread", "PyEval_*Lock", "PyThread_*", "PyThreadState_New",
              "PyThreadState_Swap", "PyThreadState_Delete*", "PyMem_Raw*", "PyMutex_*", "PyOS_*",
              "Py_AddPendingCall", "*Py_FatalError*", "Py_*Main", "Py_*Initialize*", "Py_Finalize*",
              "Py_Exit*", "Py*Config_*", "Py_*codeLocale", "Py_Set*"),
    .exits = WORDS("Py_FinalizeEx", "Py_Finalize", "_Py_Finalize"),
    .thread_exits = WORDS("PyThread_exit_thread"),
    .fatal_errors = WORDS("Py_FatalError", "_Py_FatalErrorFunc", "_Py_FatalRefcountErrorFunc"),
    .exposes_objects = true,
    .cleans_up_while_raising = true,
    .complaints = COMPLAINTS({ROOT_CAUSE_LOCK_NOT_HELD, "PyGILState_Check() failure"},
                             {ROOT_CAUSE_LOCK_NOT_HELD, "must be called with the GIL held"},
                             {ROOT_CAUSE_LOCK_NOT_HELD, "without holding the GIL"},
                             {ROOT_CAUSE_LOCK_NOT_HELD, "PyThreadState_Get: no current thread"},
                             {ROOT_CAUSE_REFERENCE_COUNT, "deallocating None"},
                             {ROOT_CAUSE_REFERENCE_COUNT, "deallocating True or False"},
                             {ROOT_CAUSE_REFERENCE_COUNT, "deallocating the empty tuple"},
                             {ROOT_CAUSE_REFERENCE_COUNT, "refcount error"},
                             {ROOT_CAUSE_REFERENCE_COUNT, "negative ref count"},
                             {ROOT_CAUSE_REFERENCE_COUNT, "refcount is too small"}),
    .fixes = FIXES(
        {ROOT_CAUSE_LOCK_NOT_HELD,
         "Move the call out of `Py_BEGIN_ALLOW_THREADS`, or take the GIL around it with "
         "`PyGILState_Ensure` and `PyGILState_Release`."},
        {ROOT_CAUSE_WRONG_THREAD,
         "Call `PyGILState_Ensure` on that thread first, which attaches it and takes the GIL, "
         "and `PyGILState_Release` afterwards."},
        {ROOT_CAUSE_REFERENCE_COUNT,
         "Find the missing `Py_INCREF` or the extra `Py_DECREF`. A function must own what it "
         "returns (`Py_RETURN_NONE`, `Py_NewRef`), and must not release an argument or a "
         "borrowed reference."},
        {ROOT_CAUSE_PENDING_EXCEPTION,
         "Check the result of each call for NULL, and return NULL at once if it is: Python then "
         "raises the exception."},
        {ROOT_CAUSE_CRASH_AT_EXIT,
         "Stop the thread and join it before the program ends, for instance from `atexit`, "
         "rather than leave it as a daemon."},
        {ROOT_CAUSE_SMALL_STACK,
         "Call `threading.stack_size(8 << 20)` before the thread is started."},
        {ROOT_CAUSE_REPLACED_HANDLER,
         "Call `faulthandler.disable()`, or enable it before the other runtime starts. For "
         "pytest, pass `-p no:faulthandler`."}),
};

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
            [PART_EXIT] = WORDS("Py_FinalizeEx", "_Py_Finalize"),
            [PART_HANDLER] = WORDS("faulthandler_fatal_error"),
        },
    .rules = RULES({LANGUAGE_PYTHON,
                    .files = WORDS("<frozen *", "*/lib/python[23]*", "*/lib64/python[23]*",
                                   "*/base_library.zip/*", "*/python3*.zip/*", "*\\[lL]ib\\*"),
                    .unless_files = WORDS("*-packages[/\\]*"), STANDARD_LIBRARY},
                   {LANGUAGE_PYTHON, .files = frozen_modules, STANDARD_LIBRARY},
                   /* Packages put their own headers in that folder too. */
                   {.functions = WORDS("Py*", "_Py*"),
                    .files = WORDS("*/include/python[23].*/*"),
                    .unless_files = WORDS("*/numpy/*"),
                    .role = ROLE_STANDARD,
                    .package = "Python.h"},
                   {LANGUAGE_PYTHON, .functions = WORDS("_shutdown"),
                    .files = WORDS("*threading.py"), .part = PART_EXIT},
                   {LANGUAGE_PYTHON, .functions = WORDS("wait", "sleep", "select"),
                    .part = PART_WAITING}),
    .worker_words = WORDS("from multiprocessing.*", "*.popen_loky_posix"),
    .settings = WORDS("PYTHONMALLOC", "PYTHONFAULTHANDLER", "PYTHON_GIL"),
    .stack_setting = "`threading.stack_size`",
    .interface = &cpython_interface,
};
