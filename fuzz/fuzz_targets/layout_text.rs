//! A layout, parsed or built, reads back from its text as itself and works at its extremes.

#![no_main]

use arbitrary::Unstructured;
use libfuzzer_sys::fuzz_target;
use snowmint::Layout;
use snowmint_fuzz::{AnyLayout, bits_of, saved};

fn check(layout: Layout) {
    let printed = layout.to_string();
    for text in [&printed, &saved(&printed.to_uppercase().replace(',', " , "))] {
        assert_eq!(text.parse(), Ok(layout));
    }
    assert!(layout.fields().map(|(_, bits)| bits).sum::<u32>() <= 64);

    let (epoch, expiry) = (layout.epoch_unix_ms(), layout.expiry_unix_ms());
    let (node, sequence) = (layout.node_count() - 1, (1 << bits_of(&layout, "sequence")) - 1);
    let last_tick = expiry - layout.tick_ms();
    for values in [(epoch, 0, 0), (epoch, node, 0), (last_tick, 0, sequence), (last_tick, node, 1)]
    {
        let id = layout.compose(values.0, values.1, values.2).unwrap();
        let parts = layout.decode(id).unwrap();
        assert_eq!((parts.unix_ms(), parts.node(), parts.sequence()), values);
        assert!(layout.bounds_unix_ms(values.0..=values.0).unwrap().contains(&id));
    }
    for (unix_ms, node, sequence) in
        [(expiry, 0, 0), (epoch, node + 1, 0), (epoch, 0, sequence + 1)]
    {
        layout.compose(unix_ms, node, sequence).map_err(|error| error.to_string()).unwrap_err();
    }
}

fuzz_target!(|bytes: &[u8]| {
    let parsed =
        String::from_utf8_lossy(bytes).parse::<Layout>().map_err(|error| error.to_string());
    let built = Unstructured::new(bytes).arbitrary::<AnyLayout>().ok().and_then(|any| any.build());
    parsed.into_iter().chain(built).for_each(check);
});
