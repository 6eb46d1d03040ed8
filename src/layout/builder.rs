use super::{
    Layout, LayoutError,
    field::{Field, Fields, Name},
    geometry::{Geometry, Span},
    units::UnixMs,
};

/// `build` waits out one tick, so a longer one would look like a hang.
const MAX_TICK_MS: u64 = 60_000;
/// 9999-01-01, so that every epoch prints as a date.
const MAX_EPOCH_MS: u64 = 253_370_764_800_000;

/// Describes a [`Layout`], field by field from the top bit down. Works in a `const`.
///
/// ```
/// use snowmint::Layout;
///
/// const ORDERS: Layout = Layout::builder()
///     .time(41)
///     .node_part("datacenter", 3)
///     .node_part("worker", 5)
///     .sequence(14)
///     .epoch_unix_ms(1_767_225_600_000)
///     .build_or_panic();
/// assert_eq!(ORDERS.node_count(), 256);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LayoutBuilder {
    fields: Fields,
    tick_ms: u64,
    epoch: Option<UnixMs>,
    first_error: Option<LayoutError>,
}

impl Layout {
    /// Starts a layout with no fields, no epoch and a tick of 1 ms.
    pub const fn builder() -> LayoutBuilder {
        LayoutBuilder { fields: Fields::EMPTY, tick_ms: 1, epoch: None, first_error: None }
    }

    /// Starts from this layout, to change its tick, its epoch or its split.
    pub const fn to_builder(&self) -> LayoutBuilder {
        LayoutBuilder {
            fields: self.fields,
            tick_ms: self.geometry.tick_ms,
            epoch: Some(self.geometry.epoch),
            first_error: None,
        }
    }
}

impl LayoutBuilder {
    /// Adds the time field, which comes first.
    pub const fn time(self, bits: u32) -> Self {
        self.field("time", bits)
    }

    /// Adds the node as one field.
    pub const fn node(self, bits: u32) -> Self {
        self.field("node", bits)
    }

    /// Adds a named part of the node, such as `"datacenter"`.
    pub const fn node_part(self, name: &str, bits: u32) -> Self {
        if !(Field { name: Name::new(name), bits: 0 }).is_node_part() {
            return self.refuse(name, bits, "time, sequence and spare are not parts of the node");
        }
        self.field(name, bits)
    }

    /// Adds the sequence, which counts the IDs of one tick.
    pub const fn sequence(self, bits: u32) -> Self {
        self.field("sequence", bits)
    }

    /// Adds the bits that [`Rollback::Spare`](crate::Rollback::Spare) counts rollbacks in.
    pub const fn spare(self, bits: u32) -> Self {
        self.field("spare", bits)
    }

    /// Sets the time field's unit, from 1 to 60,000 milliseconds.
    pub const fn tick_ms(mut self, ms: u64) -> Self {
        self.tick_ms = ms;
        self
    }

    /// Sets the time of tick 0, in milliseconds (not seconds) since 1970.
    pub const fn epoch_unix_ms(mut self, unix_ms: u64) -> Self {
        self.epoch = Some(UnixMs(unix_ms));
        self
    }

    /// Gives the sequence the `bits` node bits just above it: fewer nodes, each with a higher
    /// cap, and IDs that the old layout still decodes.
    ///
    /// With 4 bits moved, node `n` mints exactly the IDs of the old nodes `16n..16n + 16`.
    ///
    /// ```
    /// use snowmint::Layout;
    ///
    /// const WIDE: Layout = Layout::TWITTER.to_builder().widen_sequence(4).build_or_panic();
    /// assert_eq!((WIDE.node_count(), WIDE.ids_per_second()), (64, 65_536_000));
    /// ```
    pub const fn widen_sequence(mut self, bits: u32) -> Self {
        let mut left = bits;
        while let Some(fewer) = left.checked_sub(1) {
            let fields = self.fields;
            let list = fields.as_slice();
            match fields.position("sequence") {
                Some(at @ 1..) if list[at - 1].is_node_part() => {
                    self.fields.resize(at, list[at].bits.saturating_add(1));
                    self.fields.resize(at - 1, list[at - 1].bits - 1);
                }
                _ => {
                    let rule = "the layout has fewer node bits directly above its sequence";
                    return self.refuse("bits to move", bits, rule);
                }
            }
            left = fewer;
        }
        self
    }

    /// Makes the layout.
    ///
    /// # Errors
    ///
    /// Unless there are an epoch, a time field that comes first and a sequence, in at most
    /// 8 fields and 64 bits.
    pub const fn build(self) -> Result<Layout, LayoutError> {
        const fn error(
            subject: &str,
            value: Option<u64>,
            rule: &'static str,
        ) -> Result<Layout, LayoutError> {
            Err(LayoutError::new(subject, value, rule))
        }
        if let Some(error) = self.first_error {
            return Err(error);
        }
        if !matches!(self.fields.position("time"), Some(0)) {
            return error("time", None, "a layout's first field must be `time`");
        }
        if self.fields.position("sequence").is_none() {
            return error("sequence", None, "a layout needs a `sequence` field");
        }
        if !matches!(self.tick_ms, 1..=MAX_TICK_MS) {
            return error("tick in ms", Some(self.tick_ms), "a tick lasts from 1 ms to 60 s");
        }
        let epoch = match self.epoch {
            Some(epoch @ UnixMs(..=MAX_EPOCH_MS)) => epoch,
            Some(UnixMs(ms)) => {
                let rule = "an epoch is milliseconds since 1970, before the year 9999";
                return error("epoch", Some(ms), rule);
            }
            None => {
                return error(
                    "epoch",
                    None,
                    "a layout needs an epoch, such as 2026-01-01T00:00:00Z",
                );
            }
        };
        let total = self.bits_from(0);
        if total > 64 {
            return error("total bits", Some(total as u64), "a layout has at most 64 bits");
        }
        if self.bits_from(1) == 63 {
            return error("time", Some(1), "the time needs a bit below the sign bit");
        }
        let geometry = self.geometry(epoch);
        if geometry.last_tick().0 >= (i64::MAX as u64 - epoch.0) / self.tick_ms {
            let rule = "the layout would outlast 2^63 ms; give the time fewer bits";
            return error("time", Some(self.fields.as_slice()[0].bits as u64), rule);
        }
        Ok(Layout { fields: self.fields, geometry })
    }

    /// Makes the layout for a `const`, where a mistake stops the compilation.
    ///
    /// # Panics
    ///
    /// Where [`build`](Self::build) returns an error.
    pub const fn build_or_panic(self) -> Layout {
        match self.build() {
            Ok(layout) => layout,
            Err(error) => panic!("{}", error.rule),
        }
    }

    pub(super) const fn field(mut self, name: &str, bits: u32) -> Self {
        let rule = if !Name::is_valid(name) {
            "a field's name is a letter, then up to 23 of a-z, 0-9 and _, and not `tick` or `epoch`"
        } else if !matches!(bits, 1..=63) {
            "a field has from 1 to 63 bits"
        } else if self.fields.position(name).is_some() {
            "a field can be given only once"
        } else if self.fields.as_slice().len() == Fields::MAX_LEN {
            "a layout has at most 8 fields"
        } else {
            self.fields.push(Field { name: Name::new(name), bits: bits as u8 });
            return self;
        };
        self.refuse(name, bits, rule)
    }

    const fn refuse(mut self, subject: &str, bits: u32, rule: &'static str) -> Self {
        if self.first_error.is_none() {
            self.first_error = Some(LayoutError::new(subject, Some(bits as u64), rule));
        }
        self
    }

    /// The width of the field at `index` and all below it.
    const fn bits_from(&self, index: usize) -> u32 {
        let (mut fields, mut bits) = (self.fields.as_slice().split_at(index).1, 0);
        while let [field, rest @ ..] = fields {
            bits += field.bits as u32;
            fields = rest;
        }
        bits
    }

    const fn span(&self, name: &str) -> Span {
        let Some(index) = self.fields.position(name) else {
            return Span::NONE;
        };
        let mut span =
            Span::new(self.bits_from(index + 1), self.fields.as_slice()[index].bits as u32);
        span.mask &= i64::MAX as u64;
        span
    }

    const fn geometry(&self, epoch: UnixMs) -> Geometry {
        let (time, sequence, spare) =
            (self.span("time"), self.span("sequence"), self.span("spare"));
        let node_mask = Span::new(0, time.shift).mask - sequence.mask - spare.mask;
        Geometry { time, sequence, spare, node_mask, tick_ms: self.tick_ms, epoch }
    }
}
