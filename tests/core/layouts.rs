use snowmint::{Id, Layout, LayoutBuilder};

use crate::T;

const EPOCH: &str = "epoch=2026-01-01T00:00:00Z";

fn refusal(text: &str) -> String {
    text.parse::<Layout>().unwrap_err().to_string()
}

#[test]
fn the_presets_are_as_published() {
    let expected = [
        ("classic", "time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z"),
        ("bulk", "time=39,node=2,sequence=22,tick=1ms,epoch=2026-01-01T00:00:00Z"),
        ("tencent", "time=31,datacenter=5,worker=5,sequence=22,tick=1s,epoch=2026-01-01T00:00:00Z"),
        ("js_safe", "time=41,node=5,sequence=7,tick=1ms,epoch=2026-01-01T00:00:00Z"),
        (
            "twitter",
            "time=41,datacenter=5,worker=5,sequence=12,tick=1ms,epoch=2010-11-04T01:42:54.657Z",
        ),
        ("discord", "time=42,worker=5,process=5,sequence=12,tick=1ms,epoch=2015-01-01T00:00:00Z"),
        ("instagram", "time=41,shard=13,sequence=10,tick=1ms,epoch=2011-08-24T21:07:01.721Z"),
        ("mastodon", "time=48,sequence=16,tick=1ms,epoch=1970-01-01T00:00:00Z"),
        ("sonyflake", "time=39,sequence=8,machine=16,tick=10ms,epoch=2014-09-01T00:00:00Z"),
        ("tsid", "time=42,node=10,sequence=12,tick=1ms,epoch=2020-01-01T00:00:00Z"),
    ];
    assert_eq!(Layout::presets().count(), expected.len());
    for ((name, layout), (expected_name, text)) in Layout::presets().zip(expected) {
        assert_eq!((name, &*layout.to_string()), (expected_name, text));
        assert_eq!(text.parse(), Ok(layout));
        assert_eq!(name.to_uppercase().parse(), Ok(layout));
        assert_eq!(format!("{layout:?}"), format!("Layout({text})"));
    }
}

#[test]
fn a_layout_tells_its_limits() {
    let limits = |layout: Layout| {
        let lifetime = layout.expiry_unix_ms() - layout.epoch_unix_ms();
        (lifetime, layout.node_count(), layout.ids_per_second())
    };
    assert_eq!(limits(Layout::CLASSIC), (1 << 41, 1024, 4_096_000));
    assert_eq!(limits(Layout::TENCENT), (1000 << 31, 1024, 4_194_304));
    assert_eq!(limits(Layout::SONYFLAKE), (10 << 39, 65_536, 25_600));
    // These two reach the sign bit before their time field ends.
    assert_eq!(limits(Layout::DISCORD), (1 << 41, 1024, 4_096_000));
    assert_eq!(limits(Layout::MASTODON), (1 << 47, 1, 65_536_000));
    let all_sequence = Layout::builder().time(1).sequence(62).epoch_unix_ms(0);
    assert_eq!(all_sequence.build().unwrap().ids_per_second(), u64::MAX);
}

#[test]
fn text_as_people_write_it_reads_the_same() {
    for text in [
        " Classic\r\n",
        "\u{feff}\"classic\"",
        "time=41, node=10, sequence=12, tick=1ms, epoch=2026-01-01T00:00:00Z,",
        "'TIME = 41,NODE = 10,SEQUENCE = 12,EPOCH = 2026-01-01'",
        "time=41\r\nnode=10\r\nsequence=12\r\ntick=1 ms\r\nepoch=2026-01-01 09:00:00+09:00\r\n",
        "epoch=1767225600000ms,time=41,node=10,sequence=12",
        "time=41,node=10,sequence=12,tick=0.001s,epoch=1767225600s",
    ] {
        assert_eq!(text.parse(), Ok(Layout::CLASSIC), "{text:?}");
    }
    assert_eq!("JS-Safe".parse(), Ok(Layout::JS_SAFE));
}

#[test]
fn bad_text_is_refused_with_its_cause() {
    for (fields, cause) in [
        ("node=10,time=41,sequence=12", "first field must be `time`"),
        ("time=41,node=10", "needs a `sequence`"),
        ("time=43,node=10,sequence=12", "total bits = 65: a layout has at most 64 bits"),
        ("time=41,node=0,sequence=12", "node = 0: a field has from 1 to 63 bits"),
        ("time=41,node=266,sequence=12", "node = 266"),
        ("time=41,node=ten,sequence=12", "\"node=ten\": a field's value is its number of bits"),
        ("time=41,node,sequence=12", "expected name=value"),
        ("time=41,node=5,node=5,sequence=12", "only once"),
        ("time=41,9lives=5,sequence=12", "9lives = 5: a field's name"),
        ("time=41,data center=5,sequence=12", "a field's name"),
        ("time=41,abcdefghijklmnopqrstuvwxy=5,sequence=12", "a field's name"),
        ("time=41,abcdefghijklmnopqrstuvwé=5,sequence=12", "abcdefghijklmnopqrstuvw = 5"),
        ("time=9,a=1,b=1,c=1,d=1,e=1,f=1,g=1,sequence=1", "at most 8 fields"),
        ("time=1,sequence=63", "below the sign bit"),
        ("time=62,sequence=1,tick=2ms", "outlast"),
        ("time=41,sequence=12,tick=10", "with a unit"),
        ("time=41,sequence=12,tick=1500us", "whole milliseconds"),
        ("time=41,sequence=12,tick=-1ms", "whole milliseconds"),
        ("time=41,sequence=12,tick=0ms", "from 1 ms to 60 s"),
        ("time=41,sequence=12,tick=60001ms", "from 1 ms to 60 s"),
        ("time=41,sequence=12,tick=1s,tick=1s", "tick is given twice"),
    ] {
        let message = refusal(&format!("{fields},{EPOCH}"));
        assert!(message.contains(cause), "{fields}: {message}");
    }
    // Seconds or milliseconds? Which zone? And there is no time before 1970 or within a ms.
    for epoch in
        ["1704067200", "20260101", "2026-01-01T00:00:00", "1969-12-31", "2026-01-01T00:00:00.0005Z"]
    {
        assert!(refusal(&format!("time=41,sequence=12,epoch={epoch}")).contains("an epoch is"));
    }
    assert!(refusal("time=41,sequence=12").contains("needs an epoch"));
    assert!(refusal("clasic").contains("classic, bulk"));
    assert!(refusal("").contains("neither a preset"));
    assert_eq!(format!("{:<1024}", "classic").parse(), Ok(Layout::CLASSIC));
    assert!(refusal(&format!("{:<1025}", "classic")).contains("limit is 1024"));
}

#[test]
fn the_builder_holds_its_limits_exactly() {
    let base = Layout::builder().time(30).epoch_unix_ms(0);
    let refused = |builder: LayoutBuilder| builder.sequence(1).build().unwrap_err().to_string();
    assert!(refused(base.node_part("spare", 1)).contains("not parts of the node"));
    assert!(refused(base.node_part("tick", 1)).contains("a field's name"));
    assert!(refused(base.node_part("Worker", 1).node(0)).starts_with("Worker = 1"));
    assert!(refused(base.epoch_unix_ms(253_370_764_800_001)).contains("before the year 9999"));
    assert!(format!("{:?}", base.build()).contains("\"sequence\""));
    let longest = base.node_part("abcdefghijklmnopqrstuv_9", 1).sequence(1).tick_ms(60_000);
    let longest = longest.epoch_unix_ms(253_370_764_800_000).build().unwrap();
    assert_eq!(longest.to_string().parse(), Ok(longest));

    // 2^48 ticks of 32,767 ms end 2^48 - 1 ms short of 2^63 - 1.
    let lasting = |tick_ms, epoch| {
        let builder = Layout::builder().time(48).sequence(1).tick_ms(tick_ms);
        builder.epoch_unix_ms(epoch).build().map(|layout| layout.expiry_unix_ms())
    };
    assert_eq!(lasting(32_767, 5), Ok((32_767 << 48) + 5));
    assert!(lasting(32_768, 0).is_err());
    let half = Layout::builder().time(47).node(1).sequence(1).tick_ms(60_000);
    assert!(half.epoch_unix_ms(0).build().is_ok());
    let late = Layout::builder().time(49).sequence(1).tick_ms(16_383).epoch_unix_ms(1 << 47);
    assert!(late.build().is_ok());
}

#[test]
#[should_panic = "a layout needs an epoch"]
fn build_or_panic_says_why() {
    Layout::builder().time(41).sequence(12).build_or_panic();
}

#[test]
fn node_parts_are_read_together_wherever_they_stand() {
    let layout: Layout =
        format!("time=40,rack=3,spare=2,sequence=4,slot=5,{EPOCH}").parse().unwrap();
    let id = layout.compose(layout.epoch_unix_ms() + 1, 0b101_10011, 0b0110).unwrap();
    #[allow(clippy::unusual_byte_groupings, reason = "grouped by field")]
    let (expected, with_spare) = (0b1_101_00_0110_10011, 0b1_101_10_0110_10011_u64);
    assert_eq!(id.get(), expected);
    let parts = layout.decode(Id::try_from(with_spare).unwrap()).unwrap();
    assert_eq!((parts.node(), parts.spare(), parts.sequence()), (0b101_10011, 2, 6));
    let named = ["rack", "slot", "sequence", "node"].map(|name| parts.node_part(name));
    assert_eq!(named, [Some(5), Some(19), None, None]);
}

#[test]
fn a_value_that_does_not_fit_is_an_error() {
    let layout = Layout::CLASSIC;
    let refused =
        |unix_ms, node, sequence| layout.compose(unix_ms, node, sequence).unwrap_err().to_string();
    assert_eq!(refused(T, 1024, 0), "node 1024 does not fit 10 bits (0..=1023)");
    assert_eq!(refused(T, 0, 4096), "sequence 4096 does not fit 12 bits (0..=4095)");
    assert!(
        refused(layout.epoch_unix_ms() - 1, 0, 0)
            .starts_with("2025-12-31T23:59:59.999Z is outside")
    );
    assert!(refused(layout.expiry_unix_ms(), 0, 0).contains("until 2095-09-07"));
    assert!(refused(u64::MAX, 0, 0).contains("after the year 9999"));
    assert_eq!(layout.compose(layout.expiry_unix_ms() - 1, 1023, 4095), Ok(Id::MAX));

    let id = |number: u64| Id::try_from(number).unwrap();
    assert!(Layout::JS_SAFE.decode(id((1 << 53) - 1)).is_ok());
    assert!(Layout::JS_SAFE.decode(id(1 << 53)).unwrap_err().to_string().contains("53 bits"));
}

#[test]
fn an_id_is_a_non_negative_i64() {
    assert_eq!(i64::from(Id::MAX), i64::MAX);
    assert_eq!(Id::try_from(i64::MAX), Ok(Id::MAX));
    assert_eq!(Id::try_from(u64::from(Id::MAX)), Ok(Id::MAX));
    assert!(Id::try_from(-1_i64).is_err());
    assert!(Id::try_from(1_u64 << 63).is_err());
}

#[test]
fn widening_takes_only_node_bits_directly_above_the_sequence() {
    let widened = |layout: Layout, bits| layout.to_builder().widen_sequence(bits).build();
    let fields = |bits| {
        let text = widened(Layout::TWITTER, bits).unwrap().to_string();
        text.split_once(",tick").unwrap().0.to_owned()
    };
    assert_eq!(fields(0), "time=41,datacenter=5,worker=5,sequence=12");
    assert_eq!(fields(4), "time=41,datacenter=5,worker=1,sequence=16");
    assert_eq!(fields(7), "time=41,datacenter=3,sequence=19");
    assert_eq!(fields(10), "time=41,sequence=22");
    assert_eq!(widened(Layout::TWITTER, 10).unwrap().fields().count(), 2);
    assert!(widened(Layout::TWITTER, 11).is_err());
    assert!(widened(Layout::TWITTER, u32::MAX).is_err());
    assert!(widened(Layout::SONYFLAKE, 1).unwrap_err().to_string().contains("directly above"));
}
