//! Calls into the interpreter in ways that cannot abort the process.
//!
//! Before 3.14, Python ends a daemon thread at exit by unwinding its stack, from wherever it runs
//! Python code. An unwind that reaches PyO3's frames aborts. So whatever can run Python code goes
//! through this file, which leaves such a thread asleep instead, as 3.14 does.
//!
//! PyO3 panics if there is no memory for an `int` or a `list`. Here that is a `MemoryError`.

#![allow(unsafe_code, reason = "PyO3 has no safe form of these calls")]

use std::{ffi::c_int, hint::black_box, mem, ptr, sync::OnceLock, thread};

use pyo3::{
    ffi::{self, PyObject},
    prelude::*,
    types::{PyDict, PyList, PyTuple},
};

/// `sys.modules`. An import can run Python code, and a look in here cannot.
static MODULES: OnceLock<Py<PyDict>> = OnceLock::new();

pub fn init(py: Python<'_>) -> PyResult<()> {
    let _ = MODULES.set(py.import("sys")?.getattr("modules")?.cast_into()?.unbind());
    Ok(())
}

/// Calls a function or a class of a module that `snowmint` has imported.
pub fn call<'py>(
    py: Python<'py>,
    module: &str,
    name: &str,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>>,
) -> PyResult<Bound<'py, PyAny>> {
    apply(&attribute(py, module, name)?, &arguments.into_pyobject(py).map_err(Into::into)?)
}

pub fn attribute<'py>(py: Python<'py>, module: &str, name: &str) -> PyResult<Bound<'py, PyAny>> {
    match MODULES.get().and_then(|modules| modules.bind(py).get_item(module).transpose()) {
        Some(module) => module?.getattr(name),
        None => py.import(module)?.getattr(name),
    }
}

pub fn apply<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    type Object = *mut PyObject;
    type Plain = unsafe extern "C" fn(Object, Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object, Object) -> Object;
    // SAFETY: the two types differ only in whether they may unwind. The thread is attached, the
    // arguments are alive, and the result is a new reference or null.
    unsafe {
        let call = black_box(mem::transmute::<Plain, Unwinding>(ffi::PyObject_Call));
        let result =
            sleep_if_unwound(|| call(function.as_ptr(), arguments.as_ptr(), ptr::null_mut()));
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// Runs the handlers of any signals. Since 3.12 it also collects garbage, on any thread.
pub fn check_signals(py: Python<'_>) -> PyResult<()> {
    type Plain = unsafe extern "C" fn() -> c_int;
    type Unwinding = unsafe extern "C-unwind" fn() -> c_int;
    // SAFETY: as in `apply`.
    let status = unsafe {
        let check = black_box(mem::transmute::<Plain, Unwinding>(ffi::PyErr_CheckSignals));
        sleep_if_unwound(|| check())
    };
    if status == 0 { Ok(()) } else { Err(PyErr::fetch(py)) }
}

/// Never returns if `call` unwinds. The callers' `black_box` keeps the compiler from seeing that
/// their function was declared not to.
fn sleep_if_unwound<T>(call: impl FnOnce() -> T) -> T {
    struct Sleep;
    impl Drop for Sleep {
        fn drop(&mut self) {
            loop {
                thread::park();
            }
        }
    }
    let sleep = Sleep;
    let result = call();
    mem::forget(sleep);
    result
}

/// `number` is an ID, or a part of one, and so has at most 63 bits.
#[inline]
pub fn int(py: Python<'_>, number: u64) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the thread is attached, and the result is a new reference or null.
    unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyLong_FromLongLong(number.cast_signed())) }
}

pub fn ints(py: Python<'_>, numbers: impl IntoIterator<Item = u64>) -> PyResult<Bound<'_, PyList>> {
    let list = py.get_type::<PyList>().call0()?.cast_into()?;
    extend(&list, numbers).map(|()| list)
}

pub fn extend(list: &Bound<'_, PyList>, numbers: impl IntoIterator<Item = u64>) -> PyResult<()> {
    numbers.into_iter().try_for_each(|number| list.append(int(list.py(), number)?))
}
