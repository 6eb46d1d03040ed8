//! Whether a number's time is one that a real ID would have.

use snowmint::{Id, Layout};

use crate::time;

pub const DAY_MS: u64 = 86_400_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// Its time is within a day of the epoch, as that of any port, count or serial number is.
    TooSmall,
    Plausible,
    /// Its time is more than a day from now.
    Future,
}

pub struct Plausible {
    layout: Layout,
    /// The latest plausible time when the clock was last read, in milliseconds since 1970.
    latest: u64,
}

impl Plausible {
    pub fn new(layout: &Layout) -> Self {
        Self { layout: *layout, latest: 0 }
    }

    /// Every number below this one is too small.
    pub fn least_id(&self) -> Id {
        self.layout.bounds_unix_ms(self.earliest()..).map_or(Id::MAX, |ids| *ids.start())
    }

    pub fn judge(&mut self, unix_ms: u64) -> Verdict {
        // The command may follow a log for days, so the limit has to move with the clock.
        if unix_ms > self.latest {
            self.latest = time::now() + DAY_MS;
        }
        if unix_ms > self.latest {
            Verdict::Future
        } else if unix_ms < self.earliest() {
            Verdict::TooSmall
        } else {
            Verdict::Plausible
        }
    }

    fn earliest(&self) -> u64 {
        self.layout.epoch_unix_ms() + DAY_MS
    }
}

/// Advice that names the presets under which `id` has a plausible time, each with that date.
pub fn other_layouts(id: Id) -> String {
    let presets: Vec<_> = Layout::presets()
        .filter_map(|(name, preset)| {
            let unix_ms = preset.decode(id).ok()?.unix_ms();
            let time = time::show(unix_ms);
            let (date, _) = time.split_once('T')?;
            (Plausible::new(&preset).judge(unix_ms) == Verdict::Plausible)
                .then(|| format!("{name} ({date})"))
        })
        .collect();
    if presets.is_empty() {
        return "no preset gives it a plausible time, so give --layout its own fields and epoch"
            .into();
    }
    format!("it would be plausible with --layout {}", presets.join(", "))
}
