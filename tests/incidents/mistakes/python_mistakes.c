/* The extension `mistakes`, for caller.py. */
#include <Python.h>
#include <pthread.h>

static void *make_list(void *unused)
{
    PyObject *list = PyList_New(0);
    PyErr_SetString(PyExc_ValueError, "made");
    return list ? unused : list;
}

static PyObject *without_lock(PyObject *module, PyObject *unused)
{
    PyThreadState *state = PyEval_SaveThread();
    make_list(NULL);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyObject *on_foreign_thread(PyObject *module, PyObject *unused)
{
    pthread_t thread;
    PyThreadState *state = PyEval_SaveThread();
    pthread_create(&thread, NULL, make_list, NULL);
    pthread_join(thread, NULL);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyObject *bad_argument(PyObject *module, PyObject *unused)
{
    return PyLong_FromSsize_t(PyList_Size((PyObject *)8));
}

static PyObject *own_crash_without_lock(PyObject *module, PyObject *unused)
{
    PyThreadState *state = PyEval_SaveThread();
    *(volatile long *)unused = 1;
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyObject *give_up(PyObject *module, PyObject *unused)
{
    Py_FatalError("the sensor is on fire");
}

static void late_call(void)
{
    make_list(NULL);
    abort();
}

static PyObject *after_finalizing(PyObject *module, PyObject *unused)
{
    atexit(late_call);
    Py_RETURN_NONE;
}

static PyObject *borrow_none(PyObject *module, PyObject *unused)
{
    return Py_None;
}

static PyObject *release(PyObject *module, PyObject *object)
{
    Py_DECREF(object);
    Py_RETURN_NONE;
}

static PyObject *use(PyObject *module, PyObject *object)
{
    return PyLong_FromLong(*(volatile char *)((PyByteArrayObject *)object)->ob_alloc);
}

static PyObject *listener;

static PyObject *listen_to(PyObject *module, PyObject *function)
{
    listener = function;
    Py_RETURN_NONE;
}

static PyObject *announce(PyObject *module, PyObject *unused)
{
    Py_XDECREF(PyObject_CallFunction(listener, "i", 1));
    Py_RETURN_NONE;
}

static PyObject *unchecked_result(PyObject *module, PyObject *unused)
{
    return PyLong_FromSsize_t(PyList_Size(PyObject_GetAttrString(module, "rows")));
}

static PyObject *crash_while_raising(PyObject *module, PyObject *unused)
{
    PyErr_SetString(PyExc_ValueError, "no such port");
    *(volatile long *)unused = 1;
    return NULL;
}

static PyMethodDef methods[] = {
    {"listen_to", listen_to, METH_O},
    {"announce", announce, METH_NOARGS},
    {"unchecked_result", unchecked_result, METH_NOARGS},
    {"crash_while_raising", crash_while_raising, METH_NOARGS},
    {"without_lock", without_lock, METH_NOARGS},
    {"on_foreign_thread", on_foreign_thread, METH_NOARGS},
    {"bad_argument", bad_argument, METH_NOARGS},
    {"own_crash_without_lock", own_crash_without_lock, METH_NOARGS},
    {"give_up", give_up, METH_NOARGS},
    {"after_finalizing", after_finalizing, METH_NOARGS},
    {"borrow_none", borrow_none, METH_NOARGS},
    {"release", release, METH_O},
    {"use", use, METH_O},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "mistakes", NULL, -1, methods};

PyMODINIT_FUNC PyInit_mistakes(void)
{
    return PyModule_Create(&definition);
}
