//! The compiled half of the Python package. `python/snowmint` has the other half, and the stubs.

mod error;
#[cfg(target_os = "linux")]
mod fixed_node;
mod generator;
mod id;
mod job;
mod layout;
mod mask;
mod per_process;
mod settings;

// `per_process` relies on the interpreter's lock.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        generator::Generator,
        id::{from_base32, from_base62, from_decimal, from_hex, to_base32, to_base62, to_hex},
        layout::RawLayout,
        mask::Mask,
    };
}
