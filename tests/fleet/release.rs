//! The last release's command runs beside today's, on the stores that are not built on the open trait.

use crate::{on_both, rolling_deploy};

#[test]
fn the_last_release_shares_a_directory() {
    rolling_deploy::run_on(tempfile::tempdir().unwrap().path().to_str().unwrap());
}

#[test]
fn the_last_release_shares_a_server() {
    on_both(|shared| rolling_deploy::run_on(&shared.url()));
}
