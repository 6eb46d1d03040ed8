//! The crate's generator, and the questions that this package asks of one.

use snowmint::{MintError, clock::AnyClock};

/// The crate's generator. `Generator` is the Python class around it.
pub type Ids = snowmint::Generator<AnyClock>;

/// Why it is closed to every call, if it is. Reserving no IDs makes only that check.
pub fn why_stopped(ids: &Ids) -> Option<MintError> {
    ids.try_reserve_up_to(0).err()
}

/// Whether it belongs to a process that this one was forked from.
pub fn is_inherited(ids: &Ids) -> bool {
    why_stopped(ids) == Some(MintError::Forked)
}
