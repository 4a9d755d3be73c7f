/* SQL. */
#include "native.h"

#include "arrow/export.h"
#include "serac/sql.h"

static void close_session(void *session)
{
    serac_session_free(session);
}

static const handle_kind session_kind = {"serac.session", close_session};

static PyObject *open_session(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    handle *catalog = read_handle(capsule, &catalog_kind);
    serac_session *session = NULL;
    call call = {0};
    if (!RUN(&call, catalog, serac_session_new(catalog->object, &session, &call.error)))
        return NULL;
    return handle_capsule(&session_kind, session, catalog);
}

/* Each parameter is a tuple of its name, its type and its bytes. */
static const serac_parameter *read_parameters(call *call, PyObject *tuple, size_t count)
{
    serac_parameter *parameters = arena_new(&call->arena, serac_parameter, count);
    if (!parameters)
        PyErr_NoMemory();
    for (size_t i = 0; !PyErr_Occurred() && i < count; i++) {
        Py_ssize_t size = 0;
        PyArg_ParseTuple(PyTuple_GetItem(tuple, (Py_ssize_t)i), "zzz#", &parameters[i].name, &parameters[i].type,
                         &parameters[i].data, &size);
        parameters[i].size = (size_t)size;
    }
    return parameters;
}

/* `*last` is the last statement's rows, and stays NULL when it gave none. */
static serac_status run_script(serac_session *session, const char *sql, const serac_parameter *parameters, size_t count,
                               rows **last, serac_error *error)
{
    struct ArrowArrayStream exported;
    TRY(serac_session_execute(session, sql, parameters, count, &exported, error));
    batch_stream *result = arrow_unexport_stream(&exported);
    if (result->type->field_count > 0)
        return rows_collect(result, last, error);
    stream_close(result);
    return SERAC_OK;
}

static PyObject *execute(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule, *tuple;
    const char *sql;
    if (!PyArg_ParseTuple(arguments, "OsO!", &capsule, &sql, &PyTuple_Type, &tuple))
        return NULL;
    call call = {0};
    size_t count = (size_t)PyTuple_Size(tuple);
    const serac_parameter *parameters = read_parameters(&call, tuple, count);
    handle *session = read_handle(capsule, &session_kind);
    rows *last = NULL;
    if (!RUN(&call, session, run_script(session->object, sql, parameters, count, &last, &call.error)))
        return NULL;
    return last ? rows_capsule(last) : Py_NewRef(Py_None);
}

static PyObject *register_view(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule, *source;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "OsO", &capsule, &name, &source))
        return NULL;
    handle *session = read_handle(capsule, &session_kind);
    struct ArrowArrayStream *stream = read_stream(source);
    call call = {0};
    bool done = RUN(&call, session, serac_session_register(session->object, name, stream, &call.error));
    return done ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef session_functions[] = {
    {"open_session", open_session, METH_O},
    {"execute", execute, METH_VARARGS},
    {"register_view", register_view, METH_VARARGS},
    {0},
};
