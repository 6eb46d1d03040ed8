//! Keeps the crate's log until `snowmint._log` hands it to Python's logger.
//!
//! The renewal thread never runs Python code. So no busy interpreter or slow handler can delay a
//! renewal, and no exit can catch it inside the interpreter.

use std::{
    collections::VecDeque,
    fmt::{self, Write},
    process,
    sync::{Mutex, MutexGuard, PoisonError},
};

use pyo3::prelude::*;
use tracing::{Event, Level, Metadata, Subscriber, field::Field, level_filters::LevelFilter, span};

use crate::lineage::Lineage;

/// Older lines are dropped if nobody fetches them.
const MAX_LINES: usize = 1000;

/// A level of Python's `logging`, and a message.
type Line = (u8, String);

/// With each process's ID. Renewal threads take these mutexes, so a child needs one of its own.
static QUEUES: Lineage<(u32, Mutex<VecDeque<Line>>)> = Lineage::new();

/// Must come before this process builds a generator.
pub fn start(_attached: Python<'_>) {
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    if queue().is_none() {
        QUEUES.push((process::id(), Mutex::default()));
        // In a child it is set already.
        let _ = tracing::subscriber::set_global_default(Recorder);
    }
}

/// Removes the oldest line.
#[pyfunction]
pub fn next_log_line() -> Option<Line> {
    queue()?.pop_front()
}

fn queue() -> Option<MutexGuard<'static, VecDeque<Line>>> {
    let (_, lines) = QUEUES.newest().filter(|(owner, _)| *owner == process::id())?;
    Some(lines.lock().unwrap_or_else(PoisonError::into_inner))
}

struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && metadata.target().starts_with("snowmint")
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::INFO)
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let level = match *event.metadata().level() {
            Level::ERROR => 40,
            Level::WARN => 30,
            _ => 20,
        };
        if let Some(mut lines) = queue() {
            if lines.len() == MAX_LINES {
                lines.pop_front();
            }
            lines.push_back((level, text));
        }
    }

    // No span is enabled.
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
