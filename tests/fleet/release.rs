//! What the last release stored still opens, and its command runs beside today's. `tests/key_value`
//! does the same for the stores that are built on the open trait.

#[path = "../samples/mod.rs"]
mod samples;

use std::process::Command;

use snowmint::{Id, Layout, store};

use crate::{on_both, rolling_deploy, servers::run, shared::Shared};

#[test]
fn the_last_release_shares_a_directory() {
    rolling_deploy::run_on(tempfile::tempdir().unwrap().path().to_str().unwrap());
}

#[test]
fn the_last_release_shares_a_server() {
    on_both(|shared| rolling_deploy::run_on(&shared.url()));
}

#[test]
fn the_directory_of_0_2_0_opens() {
    let copy = tempfile::tempdir().unwrap();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/0.2.0/directory/.");
    run(Command::new("cp").args(["-R", sample]).arg(copy.path()));
    let store = store::open(copy.path().to_str().unwrap()).unwrap();
    samples::assert_opens_whole(store, include_str!("../samples/0.2.0/directory.jsonl"));
}

#[test]
fn the_servers_records_of_0_2_0_open() {
    on_both(|shared| {
        let listings = match &shared {
            Shared::Postgres(postgres) => {
                postgres.psql(include_str!("../samples/0.2.0/postgres.sql"));
                include_str!("../samples/0.2.0/postgres.jsonl")
            }
            Shared::Redis(redis) => {
                for line in include_str!("../samples/0.2.0/redis.txt").lines() {
                    let (field, value) = line.split_once(' ').unwrap();
                    redis.cli(&["HSET", "snowmint:Orders", field, value]);
                }
                // Another server's identity would count as a loss, whose lift would hide a misread mark.
                let identity = ["run_id", "master_replid"].map(|name| redis.info(name)).join(" ");
                redis.cli(&["HSET", "snowmint:Orders", "server", &identity]);
                include_str!("../samples/0.2.0/redis.jsonl")
            }
        };
        samples::assert_opens_whole(store::open(shared.url()).unwrap(), listings);
    });
}

#[test]
fn the_ids_and_layouts_of_0_2_0_mean_the_same() {
    for line in include_str!("../samples/0.2.0/ids.txt").lines().skip(1) {
        let [preset, layout_text, unix_ms, node, decimal, base32, base62, hex] =
            Vec::from_iter(line.split(' ')).try_into().unwrap();
        let (layout, id): (Layout, Id) = (layout_text.parse().unwrap(), decimal.parse().unwrap());
        assert_eq!(preset.parse::<Layout>().unwrap(), layout);
        assert_eq!(layout.to_string(), layout_text);

        let parts = layout.decode(id).unwrap();
        assert_eq!([parts.unix_ms(), parts.node()].map(|it| it.to_string()), [unix_ms, node]);
        let written = [id.to_base32(), id.to_base62(), id.to_hex()].map(|it| it.to_string());
        assert_eq!(written, [base32, base62, hex]);
        let read = [Id::from_base32(base32), Id::from_base62(base62), Id::from_hex(hex)];
        assert_eq!(read.map(Result::unwrap), [id; 3]);
    }
}
