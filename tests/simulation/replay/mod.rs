//! Seeded histories on each real store.
