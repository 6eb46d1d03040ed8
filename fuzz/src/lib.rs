//! What the fuzz targets share.

use arbitrary::Arbitrary;
use snowmint::Layout;

/// Any widths, in any order, with any tick and epoch.
#[derive(Arbitrary, Debug)]
pub struct AnyLayout {
    time_bits: u8,
    /// For each of `FIELDS`: its width, where 0 leaves it out, and a key to order the fields by.
    fields: [(u8, u8); 5],
    tick_ms: u16,
    epoch_unix_ms: u64,
}

impl AnyLayout {
    const FIELDS: [&str; 5] = ["sequence", "node", "spare", "zone", "rack"];

    /// `None` for the few that the builder refuses.
    pub fn build(&self) -> Option<Layout> {
        let time_bits = 1 + u32::from(self.time_bits) % 63;
        let mut left = 64 - time_bits;
        let mut fields = Vec::new();
        for (name, (bits, order)) in Self::FIELDS.into_iter().zip(self.fields) {
            let bits = (u32::from(bits) % (left + 1)).max((name == "sequence").into());
            left -= bits;
            fields.extend((bits > 0).then_some((order, name, bits)));
        }
        fields.sort();
        let builder = Layout::builder()
            .time(time_bits)
            .tick_ms(u64::from(self.tick_ms).max(1))
            .epoch_unix_ms(self.epoch_unix_ms % (1 << 48));
        let builder = fields.into_iter().fold(builder, |builder, (_, name, bits)| match name {
            "sequence" => builder.sequence(bits),
            "spare" => builder.spare(bits),
            part => builder.node_part(part, bits),
        });
        builder.build().ok()
    }
}

/// The width of a field, or 0 if the layout has none of that name.
pub fn bits_of(layout: &Layout, field: &str) -> u32 {
    layout.fields().find(|(name, _)| *name == field).map_or(0, |(_, bits)| bits)
}

/// `text` as a file might hold it.
pub fn saved(text: &str) -> String {
    format!("\u{feff} \"{text}\"\r\n")
}
