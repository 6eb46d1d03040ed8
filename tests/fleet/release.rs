//! Each release's command runs beside today's, on the stores that are not built on the open trait.

use crate::{
    on_both,
    released::{Release, V0_1_0, V0_1_1},
    rolling_deploy::share,
};

fn share_a_directory(release: Release) {
    share(release, tempfile::tempdir().unwrap().path().to_str().unwrap());
}

#[test]
fn release_0_1_0_shares_a_directory() {
    share_a_directory(V0_1_0);
}

#[test]
fn release_0_1_1_shares_a_directory() {
    share_a_directory(V0_1_1);
}

#[test]
fn release_0_1_0_shares_a_server() {
    on_both(|shared| share(V0_1_0, &shared.url()));
}

#[test]
fn release_0_1_1_shares_a_server() {
    on_both(|shared| share(V0_1_1, &shared.url()));
}
