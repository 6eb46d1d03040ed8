//! Mints with each clock, and tries a directory store in `ids`.

use snowmint::{
    Generator, Id, Layout,
    clock::{Clock, SystemClock, TickerClock, TscClock},
    store::DirStore,
};

const LAYOUT: Layout = Layout::JS_SAFE;

/// It mints enough to fill ticks, and so to wait for the next.
fn assert_mints(ids: &Generator<impl Clock>) {
    let (mut local, mut minted) = (ids.local(), vec![Id::default(); 5000]);
    let before = SystemClock::new().unix_ms();
    ids.fill(&mut minted).unwrap();
    minted.extend((0..5000).map(|_| ids.next_id().unwrap()));
    minted.extend((0..5000).map(|_| local.next_id().unwrap()));
    assert!(minted.is_sorted_by(|a, b| a < b));
    let last = LAYOUT.decode(minted[minted.len() - 1]).unwrap();
    assert!((before..=SystemClock::new().unix_ms()).contains(&last.unix_ms()));
}

fn main() {
    let on_node = |node| Generator::builder(LAYOUT).node(node);
    assert_mints(&on_node(0).clock(SystemClock::new()).build().unwrap());
    assert_mints(&on_node(1).clock(TickerClock::new()).build().unwrap());
    assert_mints(&on_node(2).clock(TscClock::new()).build().unwrap());

    let leased = on_node(3).store(DirStore::new("ids")).build();
    if cfg!(target_os = "wasi") {
        let message = leased.unwrap_err().to_string();
        assert!(
            message.contains("thread, which a store needs: operation not supported"),
            "{message}"
        );
    } else {
        assert_mints(&leased.unwrap());
    }
    println!("minted on {}", std::env::consts::ARCH);
}
