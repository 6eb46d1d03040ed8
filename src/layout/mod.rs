//! What the bits of an ID mean. Pure, and `const` where it can be.

mod bounds;
mod builder;
mod error;
mod field;
mod geometry;
mod parts;
mod presets;
mod text;
mod units;

use core::fmt;

pub use builder::LayoutBuilder;
pub use error::{FieldError, LayoutError};
use field::Fields;
pub(crate) use geometry::{Geometry, Span};
pub use parts::Parts;
pub use text::ParseLayoutError;
pub(crate) use units::{Node, Tick, UnixMs, millis};

/// The fields of an ID from the top bit down, the length of a tick, and the epoch.
///
/// Take a preset, describe one with [`Layout::builder`], or parse the text form.
///
/// ```
/// use snowmint::Layout;
///
/// let layout: Layout = "time=39,node=12,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z".parse()?;
/// let id = layout.compose(1_800_000_000_000, 7, 3)?;
/// let parts = layout.decode(id)?;
/// assert_eq!((parts.unix_ms(), parts.node(), parts.sequence()), (1_800_000_000_000, 7, 3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    fields: Fields,
    pub(crate) geometry: Geometry,
}

impl Layout {
    /// Each field's name and number of bits, from the top bit down.
    pub fn fields(&self) -> impl Iterator<Item = (&str, u32)> {
        self.fields.as_slice().iter().map(|field| (field.name.as_str(), field.bits.into()))
    }

    /// The time field's unit, in milliseconds.
    pub const fn tick_ms(&self) -> u64 {
        self.geometry.tick_ms
    }

    /// The start of tick 0, in milliseconds since 1970.
    pub const fn epoch_unix_ms(&self) -> u64 {
        self.geometry.epoch.0
    }

    /// The first time that no ID can carry, in milliseconds since 1970: where the time field
    /// ends, or reaches the sign bit.
    pub const fn expiry_unix_ms(&self) -> u64 {
        self.geometry.expiry().0
    }

    /// How many nodes there are. They are numbered from 0.
    pub const fn node_count(&self) -> u64 {
        1 << self.geometry.node_mask.count_ones()
    }

    /// How many IDs one node can mint in a second, rounded down.
    pub const fn ids_per_second(&self) -> u64 {
        let per_tick = self.geometry.sequence.max() as u128 + 1;
        match per_tick * 1000 / self.geometry.tick_ms as u128 {
            rate @ ..=0xffff_ffff_ffff_ffff => rate as u64,
            _ => u64::MAX,
        }
    }

    /// Each part of the node, from the top down, with its place in the node's number.
    pub(crate) fn node_parts(&self) -> impl Iterator<Item = (&str, Span)> {
        let parts = self.fields.as_slice().iter().filter(|field| field.is_node_part());
        parts.scan(self.geometry.node_mask.count_ones(), |shift, part| {
            *shift -= u32::from(part.bits);
            Some((part.name.as_str(), Span::new(*shift, part.bits.into())))
        })
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self})")
    }
}
