//! `snowmint layout`.

use std::io::Write;

use snowmint::Layout;

use crate::{Result, fields, time};

/// Draw a layout's bits, with its expiry, nodes and rate
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  snowmint layout twitter
  snowmint layout time=41,region=3,worker=7,sequence=12,epoch=2020-01-01")]
pub struct Args {
    /// A preset's name or a layout's text [default: every preset]
    #[arg(value_name = "L")]
    shown: Option<String>,
}

pub fn run(args: Args, flag: Option<Layout>, out: &mut impl Write) -> Result {
    if let Some(layout) = args.shown.map(|text| text.parse()).transpose()?.or(flag) {
        return draw(&layout, out);
    }
    for (index, (_, preset)) in Layout::presets().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        draw(&preset, out)?;
    }
    Ok(())
}

fn preset_name(layout: &Layout) -> Option<&'static str> {
    Layout::presets().find(|(_, preset)| preset == layout).map(|(name, _)| name)
}

/// The text that `--layout` takes for it: a preset's name, if it has one.
pub fn name(layout: &Layout) -> String {
    preset_name(layout).map_or_else(|| layout.to_string(), String::from)
}

fn draw(layout: &Layout, out: &mut impl Write) -> Result {
    let unused = "0".repeat(64 - fields::total_bits(layout) as usize);
    let letters = layout.fields().map(|(name, bits)| name[..1].repeat(bits as usize));
    let bar: Vec<_> = [unused].into_iter().chain(letters).filter(|run| !run.is_empty()).collect();
    let rate = match layout.ids_per_second() {
        0 => "under 1".into(),
        rate => grouped(rate),
    };
    writeln!(out, "{}", preset_name(layout).unwrap_or("custom"))?;
    writeln!(out, "  bits     |{}|", bar.join("|"))?;
    writeln!(out, "  text     {layout}")?;
    writeln!(out, "  expires  {}", time::show(layout.expiry_unix_ms()))?;
    writeln!(out, "  nodes    {}", grouped(layout.node_count()))?;
    Ok(writeln!(out, "  rate     {rate} IDs a second on each node")?)
}

fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
