//! A node source gives exactly the node that its input names, and only if that fits the layout.

#![no_main]

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use snowmint::{Layout, node};
use snowmint_fuzz::{AnyLayout, bits_of, saved};

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    layout: AnyLayout,
    number: u64,
    offset: u64,
    address: u128,
    /// The bits in which a second address differs.
    difference: u128,
    is_v6: bool,
    host_bits: u8,
    parts: [u32; 3],
    text: &'a str,
}

fn check_numbers(layout: &Layout, input: &Input) {
    let fitting = |node: u64| (node < layout.node_count()).then_some(node);
    let (number, offset) = (input.number, input.offset);
    assert_eq!(node::from_text(layout, &saved(&number.to_string())).ok(), fitting(number));
    let named = node::from_host_name(layout, &saved(&format!("orders-{number}.shop-1")), offset);
    assert_eq!(named.ok(), number.checked_add(offset).and_then(fitting));
}

/// Whatever a text is read as, its digits say so.
fn check_text(layout: &Layout, Input { text, offset, .. }: &Input, address: IpAddr) {
    let last_number = |text: &str| {
        let mut runs = text.rsplit(|character: char| !character.is_ascii_digit());
        runs.find(|run| !run.is_empty()).unwrap().parse::<u64>().unwrap()
    };
    if let Ok(node) = node::from_text(layout, text) {
        assert!(node < layout.node_count() && node == last_number(text) && !text.contains('-'));
    }
    if let Ok(node) = node::from_host_name(layout, text, *offset) {
        let ordinal = last_number(text.split('.').next().unwrap());
        assert!(node < layout.node_count() && node == ordinal + offset);
    }
    if let Ok(node) = node::from_address(layout, address, text) {
        let width = if text.contains(':') { 128 } else { 32 };
        let hosts = 1 << (width - last_number(text));
        assert!(node < hosts && hosts <= layout.node_count());
    }
}

fn address(bits: u128, is_v6: bool) -> IpAddr {
    if is_v6 { Ipv6Addr::from(bits).into() } else { Ipv4Addr::from(bits as u32).into() }
}

/// The oracle reads the addresses as strings of bits.
fn check_addresses(layout: &Layout, input: &Input) {
    let [base, host] =
        [0, input.difference].map(|difference| address(input.address ^ difference, input.is_v6));
    let [base_bits, host_bits] = [base, host].map(|address| match address.to_canonical() {
        IpAddr::V4(address) => format!("{:032b}", address.to_bits()),
        IpAddr::V6(address) => format!("{:0128b}", address.to_bits()),
    });
    let prefix = base_bits.len().saturating_sub(input.host_bits.into());
    let node = node::from_address(layout, host, &format!("{}/{prefix}", base.to_canonical()));

    let is_inside =
        base_bits.len() == host_bits.len() && base_bits[..prefix] == host_bits[..prefix];
    let is_narrow = base_bits.len() - prefix <= layout.node_count().ilog2() as usize;
    let is_own = !host.to_canonical().is_loopback() && host_bits.contains('1');
    let expected = (is_inside && is_narrow && is_own)
        .then(|| u64::from_str_radix(&format!("0{}", &host_bits[prefix..]), 2).unwrap());
    assert_eq!(node.ok(), expected);
}

/// The oracle is the layout's decoder.
fn check_parts(layout: &Layout, input: &Input) {
    let names = layout.fields().map(|(name, _)| name);
    let names = names.filter(|name| !["time", "sequence", "spare"].contains(name));
    let parts: Vec<_> = names.zip(input.parts.map(u64::from)).collect();
    let fit = |parts: &[(&str, u64)]| parts.iter().all(|(name, n)| n >> bits_of(layout, name) == 0);
    let has = |node: u64, parts: &[(&str, u64)]| {
        layout.compose(layout.epoch_unix_ms(), node, 0).is_ok_and(|id| {
            parts.iter().all(|(name, n)| layout.decode(id).unwrap().node_part(name) == Some(*n))
        })
    };
    let node = node::from_parts(layout, &parts);
    assert_eq!(node.map(|node| has(node, &parts)).ok(), fit(&parts).then_some(true));
    for top in (0..=parts.len()).map(|count| &parts[..count]) {
        let range = node::range_of(layout, top);
        assert_eq!(range.is_ok(), fit(top));
        if let Ok(range) = range {
            assert!(has(range.start, top) && has(range.end - 1, top));
            assert!(!has(range.start.wrapping_sub(1), top) && !has(range.end, top));
        }
    }
}

fuzz_target!(|input: Input| {
    if let Some(layout) = input.layout.build() {
        check_numbers(&layout, &input);
        check_text(&layout, &input, address(input.address, input.is_v6));
        check_addresses(&layout, &input);
        check_parts(&layout, &input);
    }
});
