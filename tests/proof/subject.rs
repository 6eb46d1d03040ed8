//! The shipped step function and formula, as one function of plain numbers for `prove.py` to read.
//! Run as a program, it prints each layout's numbers.

#![allow(dead_code, unused_imports, reason = "the proof uses part of the source")]
#![allow(clippy::wrong_self_convention, reason = "it spares exported methods, and none is here")]

extern crate alloc;

#[path = "../../src/engine/error.rs"]
mod error;
#[path = "../../src/engine/formula.rs"]
mod formula;
#[path = "../../src/id/mod.rs"]
mod id;
#[path = "../../src/layout/mod.rs"]
mod layout;
#[path = "../../src/engine/rollback.rs"]
mod rollback;
#[path = "../../src/engine/step.rs"]
mod step;
#[path = "../../src/sync.rs"]
mod sync;
#[path = "../../src/engine/word.rs"]
mod word;

use std::{hint::black_box, time::Duration};

use error::MintError;
use formula::Formula;
use layout::{Geometry, Layout, Span, Tick, UnixMs};
use rollback::Rollback;
use step::{Rules, Run, View};
use word::{PackedGrant, Word};

/// It has what `CLASSIC` lacks: spare bits, longer ticks, and node bits below the sequence.
const UNUSUAL: Layout = Layout::builder()
    .time(39)
    .spare(2)
    .sequence(12)
    .node(10)
    .tick_ms(10)
    .epoch_unix_ms(1_767_225_600_000)
    .build_or_panic();

/// `prove.py` knows the arguments by their names. It writes a run only if there is one.
#[rustfmt::skip]
#[unsafe(no_mangle)]
#[allow(clippy::too_many_arguments, reason = "a struct would be passed in memory")]
fn subject(
    // The layout.
    time_mask: u64, sequence_mask: u64, spare_mask: u64, node_mask: u64, tick_ms: u64, epoch: u64,
    // The settings.
    policy: u64, lead_ms: u64, spread: bool,
    // The call.
    word: u64, grant: u64, floor: u64, slack_ms: u64, now: u64, want: u64, any_tick: bool,
    // The results.
    stepped: &mut bool, first: &mut u64, last: &mut u64, had_event: &mut bool,
    accepted: &mut bool, formula_first: &mut u64, formula_last: &mut u64,
) {
    let span = |mask: u64| Span { mask, shift: mask.trailing_zeros() % 64 };
    let (time, sequence, spare) = (span(time_mask), span(sequence_mask), span(spare_mask));
    let geometry = Geometry { time, sequence, spare, node_mask, tick_ms, epoch: UnixMs(epoch) };
    let rollback = match policy {
        0 => Rollback::Continue,
        1 => Rollback::Spare,
        2 => Rollback::Fail,
        _ => Rollback::Wait(Duration::from_secs(policy)),
    };
    let mut rules = Rules::new(geometry, rollback, Duration::ZERO, spread);
    rules.lead_ms = lead_ms;
    let (word, grant) = (Word(word), PackedGrant(grant));
    let view = View { word, grant, floor: Tick(floor), slack_ms, now: UnixMs(now) };

    let step = rules.step(view, want);
    *had_event = step.met.is_some() || step.raised_slack_ms.is_some();
    *stepped = step.outcome.map(|run| (*first, *last) = (run.first, run.last)).is_ok();
    let formula = Formula::new(&rules);
    let run = match any_tick {
        true => formula.any_tick(view, want).map(|(run, _)| run),
        false => formula.same_tick(word, view.now, want),
    };
    *accepted = run.map(|run| (*formula_first, *formula_last) = (run.first, run.last)).is_some();
}

fn main() {
    // Without a use, the compiler would drop it.
    black_box(subject as *const ());
    for (name, layout) in Layout::presets().chain([("unusual", UNUSUAL)]) {
        let Geometry { time, sequence, spare, node_mask, tick_ms, epoch } = layout.geometry;
        let numbers = [time.mask, sequence.mask, spare.mask, node_mask, tick_ms, epoch.0];
        println!("{name} {}", numbers.map(|number| number.to_string()).join(" "));
    }
}
