//! Node numbers from the environment.
