//! Mints on several threads, shows a few IDs decoded, and prints the rate.

use std::{error::Error, thread, time::Instant};

use snowmint::{Generator, Id, Layout, MintError};

const THREADS: usize = 4;
const IDS_PER_THREAD: usize = 5_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let layout = Layout::BULK;
    let ids = Generator::new(layout, 1)?;
    println!("layout {layout}");

    let mint = || (0..IDS_PER_THREAD).try_fold(Id::default(), |_, _| ids.next_id());
    let start = Instant::now();
    let last_ids = thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(mint));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect::<Result<Vec<_>, MintError>>()
    })?;
    let seconds = start.elapsed().as_secs_f64();

    for id in last_ids {
        let parts = layout.decode(id)?;
        let time = jiff::Timestamp::from_millisecond(parts.unix_ms().try_into()?)
            .map_err(|error| error.to_string())?;
        println!("{id}  time {time:.3}  node {}  sequence {}", parts.node(), parts.sequence());
    }
    let millions = (THREADS * IDS_PER_THREAD) as f64 / 1e6;
    println!(
        "{millions} million IDs on {THREADS} threads, at {:.0} million a second",
        millions / seconds
    );
    Ok(())
}
