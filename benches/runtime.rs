//! Async minting flat out on a one-thread runtime, beside a 10 ms heartbeat:
//! `cargo bench --bench runtime --features tokio`.

use std::time::Duration;

use snowmint::{Generator, Id, Layout};
use tokio::time::{Instant, interval, sleep};

const RUN: Duration = Duration::from_secs(3);
const BEAT: Duration = Duration::from_millis(10);
/// The IDs minted between two looks at the time.
const BATCH: usize = 65_536;

/// Runs `work` beside a heartbeat, and prints how late the beats were. Tokio's timer counts whole
/// milliseconds, so compare with the idle row.
async fn beside_heartbeat(work: impl Future<Output = String>) {
    let heartbeat = tokio::spawn(async {
        let (mut beats, mut lateness) = (interval(BEAT), Vec::new());
        for _ in 0..RUN.div_duration_f64(BEAT) as usize {
            lateness.push(beats.tick().await.elapsed().as_secs_f64() * 1e3);
        }
        lateness
    });
    tokio::task::yield_now().await;
    let row = work.await;
    let mut late = heartbeat.await.unwrap();
    late.sort_by(f64::total_cmp);
    let [median, p99, worst] = [50, 99, 100].map(|percent| late[(late.len() - 1) * percent / 100]);
    println!("{row:<58} {median:>7.2} {p99:>7.2} {worst:>7.2}");
}

/// Mints for a run, checking that every ID is above the one before.
async fn flat_out(name: &str, layout: Layout, mut mint: impl AsyncFnMut(&mut [Id])) -> String {
    let (mut batch, mut last, mut count) = (vec![Id::default(); BATCH], Id::default(), 0);
    let start = Instant::now();
    while start.elapsed() < RUN {
        mint(&mut batch).await;
        assert!(last < batch[0] && batch.is_sorted_by(|a, b| a < b), "an ID did not rise");
        (last, count) = (batch[BATCH - 1], count + BATCH);
    }
    let rate = count as f64 / start.elapsed().as_secs_f64();
    let share = 100.0 * rate / layout.ids_per_second() as f64;
    format!("{name:<36} {:>10.2} {share:>9.1}%", rate / 1e6)
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("TscClock, one thread, {RUN:?} a row; the heartbeat's lateness is in ms");
    println!("{:<36} {:>10} {:>10}  median     p99   worst", "", "M IDs/s", "of the cap");
    beside_heartbeat(async {
        sleep(RUN).await;
        "idle".into()
    })
    .await;

    for (name, layout) in [("classic", Layout::CLASSIC), ("bulk", Layout::BULK)] {
        let ids = Generator::new(layout, 1).unwrap();
        let mut local = ids.local();
        let one_by_one = async |batch: &mut [Id]| {
            for slot in batch {
                *slot = ids.next_id_async().await.unwrap();
            }
        };
        let by_handle = async |batch: &mut [Id]| {
            for slot in batch {
                *slot = local.next_id_async().await.unwrap();
            }
        };
        let at_once = async |batch: &mut [Id]| ids.fill_async(batch).await.unwrap();
        beside_heartbeat(flat_out(&format!("{name}: next_id_async"), layout, one_by_one)).await;
        beside_heartbeat(flat_out(&format!("{name}: Local::next_id_async"), layout, by_handle))
            .await;
        beside_heartbeat(flat_out(&format!("{name}: fill_async"), layout, at_once)).await;
    }
}
