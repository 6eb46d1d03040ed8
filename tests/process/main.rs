//! Tests that fork, or that replace the allocator or the disk for their whole process.

mod allocation;
mod disk;
mod fork;

#[path = "../support"]
mod support {
    pub mod disk;
    #[cfg(unix)]
    pub mod fork;
}
