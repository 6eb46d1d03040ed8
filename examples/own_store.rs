//! A store of your own. This one is a map in memory, so it covers only one run of one process: put
//! your database's calls in its place. `cargo run --example own_store`

use std::{collections::BTreeMap, error::Error, sync::Mutex, time::Instant};

use snowmint::{
    Generator, Layout,
    store::{
        KeyValue, KeyValueStore, StoreError,
        key_value::{self, Entry, Keys, Reading, Swap},
    },
};

#[derive(Default)]
struct Table(Mutex<BTreeMap<String, String>>);

impl KeyValue for Table {
    type Connection = ();

    fn connect(&self, _deadline: Instant) -> Result<(), StoreError> {
        Ok(())
    }

    fn read(&self, _: &mut (), keys: Keys<'_>, _: Instant) -> Result<Reading, StoreError> {
        let rows = self.0.lock().unwrap();
        let wanted = rows.iter().filter(|(key, _)| keys.contains(key));
        // No value is written twice, so each can be its own version.
        Ok(Reading::new(wanted.map(|(key, value)| Entry::new(key, value, value))))
    }

    fn swap(&self, _: &mut (), swap: Swap<'_>, _: Instant) -> Result<bool, StoreError> {
        // The lock makes the comparison and the write one step.
        let mut rows = self.0.lock().unwrap();
        let is_expected = rows.get(swap.key).map(String::as_str) == swap.expected;
        if is_expected {
            rows.insert(swap.key.into(), swap.value.into());
        }
        Ok(is_expected)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    key_value::check(&Table::default())?;

    let store = KeyValueStore::new(Table::default());
    let build = || Generator::builder(Layout::CLASSIC).nodes(..).store(store.clone()).build();
    let (first, second) = (build()?, build()?);
    assert_ne!(first.health().node(), second.health().node());
    println!("{} {}", first.next_id()?, second.next_id()?);
    Ok(())
}
