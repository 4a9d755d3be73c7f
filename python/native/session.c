/* SQL. */
#include "native.h"

#include "sql/execute.h"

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
static void read_parameters(call *call, PyObject *tuple, sql_script *script)
{
    script->parameter_count = (size_t)PyTuple_Size(tuple);
    serac_parameter *parameters = arena_new(&call->arena, serac_parameter, script->parameter_count);
    if (!parameters)
        PyErr_NoMemory();
    for (size_t i = 0; !PyErr_Occurred() && i < script->parameter_count; i++) {
        Py_ssize_t size = 0;
        PyArg_ParseTuple(PyTuple_GetItem(tuple, (Py_ssize_t)i), "zzz#", &parameters[i].name, &parameters[i].type,
                         &parameters[i].data, &size);
        parameters[i].size = (size_t)size;
    }
    script->parameters = parameters;
}

/* `*last` is the last statement's rows, or NULL when it gave none. */
static serac_status run_script(serac_session *session, sql_script *script, rows **last, serac_error *error)
{
    while (sql_script_has_next(script)) {
        rows_free(*last);
        *last = NULL;
        sql_result result = {0};
        TRY(sql_execute_next(session, script, &result, error));
        if (result.rows)
            TRY(rows_collect(result.rows, last, error));
    }
    return SERAC_OK;
}

static PyObject *execute(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule, *parameters;
    sql_script script = {0};
    if (!PyArg_ParseTuple(arguments, "OsO!", &capsule, &script.text, &PyTuple_Type, &parameters))
        return NULL;
    call call = {0};
    read_parameters(&call, parameters, &script);
    handle *session = read_handle(capsule, &session_kind);
    rows *last = NULL;
    if (!RUN(&call, session, run_script(session->object, &script, &last, &call.error)))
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
