//! How the value of the database's sequence, the word, holds an ID's tick and sequence.

use snowmint::Layout;

use crate::fields;

/// A tick spans at least this many bits of the word, and its IDs use at most a quarter of that
/// span. The rest is the gap that keeps other callers behind one that is paused while it opens a
/// tick. Only calls that are cancelled there can draw more words than there are connections.
const LEAST_SHIFT: u32 = 22;

/// 2026-01-01. A private word counts ticks from here, so its 41 bits last to 2095 from any epoch.
const PRIVATE_EPOCH_MS: u64 = 1_767_225_600_000;

/// A word is `origin + ((tick - base_tick) << shift) + sequence`.
pub struct Word {
    /// The SQL that makes an ID of the variable `word`.
    pub id: String,
    pub origin: i64,
    pub shift: u32,
    pub base_tick: u64,
    /// Counted from `base_tick`.
    pub last_tick: u64,
    pub last_sequence: u64,
}

impl Word {
    pub fn new(layout: &Layout, node: u64) -> Self {
        let (time, sequence) = (fields::named(layout, "time"), fields::named(layout, "sequence"));
        let (node_bits, last_tick) = (node_bits(layout, node), tick_at(layout, u64::MAX));

        // Where the node's bits make a wide enough gap, the word is the ID, and so is `lastval()`.
        if sequence.shift == 0 && time.shift >= LEAST_SHIFT.max(sequence.bits + 2) {
            return Self {
                id: "word".into(),
                origin: node_bits.cast_signed(),
                shift: time.shift,
                base_tick: 0,
                last_tick,
                last_sequence: sequence.max(),
            };
        }

        // A private word is negative, so that nobody can take `lastval()` for a key.
        let (origin, shift) = (i64::MIN, LEAST_SHIFT.max(63 - time.bits));
        let base_tick = tick_at(layout, PRIVATE_EPOCH_MS);
        let last_sequence = sequence.max().min((1 << (shift - 2)) - 1);
        let id = format!(
            "(((word >> {shift}) + {}) << {}) | ((word & {last_sequence}) << {}) | {node_bits}",
            base_tick + (1 << (63 - shift)),
            time.shift,
            sequence.shift,
        );
        let last_tick = (last_tick - base_tick).min((1 << (63 - shift)) - 1);
        Self { id, origin, shift, base_tick, last_tick, last_sequence }
    }

    /// The first word in the gap after a tick, which is counted from `base_tick`.
    pub fn full(&self, tick: u64) -> i128 {
        i128::from(self.origin)
            + (i128::from(tick) << self.shift)
            + i128::from(self.last_sequence)
            + 1
    }

    /// The least and the greatest value of the sequence. They are the same for every node.
    pub fn limits(&self) -> (i64, i64) {
        let least = self.origin.min(0);
        (least, least + ((self.last_tick << self.shift) | self.span_mask()).cast_signed())
    }

    /// The SQL for whether the variable `word` is outside the gap.
    pub fn is_id(&self) -> String {
        let gap = self.span_mask() & !self.last_sequence;
        format!("word & {gap} = {}", self.origin.cast_unsigned() & gap)
    }

    fn span_mask(&self) -> u64 {
        (1 << self.shift) - 1
    }
}

/// The layout's tick that is nearest to a time.
pub fn tick_at(layout: &Layout, unix_ms: u64) -> u64 {
    let last_id = layout.bounds_unix_ms(..=unix_ms).map_or(0, |ids| ids.end().get());
    last_id >> fields::named(layout, "time").shift
}

fn node_bits(layout: &Layout, node: u64) -> u64 {
    let parts = Vec::from_iter(fields::of(layout).filter(fields::Field::is_node_part));
    let place = |(bits, left): (u64, u64), part: &fields::Field| {
        (bits | (left & part.max()) << part.shift, left >> part.bits)
    };
    parts.iter().rev().fold((0, node), place).0
}
