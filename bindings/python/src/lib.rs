//! The compiled half of the Python package. `python/snowmint` has the other half, and the stubs.
//!
//! Python forks only while no other thread is attached to the interpreter, with or without its
//! global lock. This crate takes the mutexes that a child may need only while attached, and calls no
//! Python code under them. So a child never inherits one that is held.

mod async_call;
mod backfill;
mod claim;
mod default;
mod error;
#[cfg(target_os = "linux")]
mod fixed_node;
mod generator;
mod id;
mod ids;
mod job;
mod layout;
mod lineage;
mod log;
mod manual_clock;
mod mask;
mod per_process;
mod python;
mod settings;
mod wait;

#[pyo3::pymodule(gil_used = false)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        async_call::AsyncCall,
        backfill::RawBackfill,
        default::{lazy_generator, next_id, set_default},
        generator::{Generator, refuse_directory, resume_at_next_call},
        id::{from_base32, from_base62, from_decimal, from_hex, to_base32, to_base62, to_hex},
        layout::RawLayout,
        log::next_log_line,
        manual_clock::RawClock,
        mask::Mask,
    };

    #[cfg(target_os = "linux")]
    #[pymodule_export]
    use crate::fixed_node::drop_inherited_names;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::python::init(module.py())
    }
}
