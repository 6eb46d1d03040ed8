//! Where a layout's fields lie in an ID.

use snowmint::Layout;

pub struct Field<'a> {
    pub name: &'a str,
    pub bits: u32,
    /// How many bits are below it.
    pub shift: u32,
}

impl Field<'_> {
    pub fn is_node_part(&self) -> bool {
        !matches!(self.name, "time" | "sequence" | "spare")
    }

    pub fn max(&self) -> u64 {
        (1 << self.bits) - 1
    }
}

/// From the top bit down. The first is the time.
pub fn of(layout: &Layout) -> impl Iterator<Item = Field<'_>> {
    layout.fields().scan(total_bits(layout), |shift, (name, bits)| {
        *shift -= bits;
        Some(Field { name, bits, shift: *shift })
    })
}

/// `name` is "time" or "sequence".
pub fn named<'a>(layout: &'a Layout, name: &str) -> Field<'a> {
    of(layout).find(|field| field.name == name).expect("every layout has it")
}

pub fn total_bits(layout: &Layout) -> u32 {
    layout.fields().map(|(_, bits)| bits).sum()
}
