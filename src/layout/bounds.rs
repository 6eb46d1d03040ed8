//! IDs and wall-clock time.
