use super::{Layout, LayoutBuilder};

/// 2026-01-01T00:00:00Z.
const EPOCH_2026: u64 = 1_767_225_600_000;

const fn starting(epoch_unix_ms: u64) -> LayoutBuilder {
    Layout::builder().epoch_unix_ms(epoch_unix_ms)
}

impl Layout {
    /// Time 41, node 10, sequence 12, from 2026: 1,024 nodes at 4.096 million IDs a second each.
    pub const CLASSIC: Self = starting(EPOCH_2026).time(41).node(10).sequence(12).build_or_panic();

    /// Time 39, node 2, sequence 22, from 2026: four nodes with no practical cap, until 2043.
    pub const BULK: Self = starting(EPOCH_2026).time(39).node(2).sequence(22).build_or_panic();

    /// Time 31 in seconds, datacenter 5, worker 5, sequence 22, from 2026.
    pub const TENCENT: Self = starting(EPOCH_2026)
        .time(31)
        .node_part("datacenter", 5)
        .node_part("worker", 5)
        .sequence(22)
        .tick_ms(1000)
        .build_or_panic();

    /// Time 41, node 5, sequence 7, from 2026: 53 bits, which a JavaScript number holds exactly.
    pub const JS_SAFE: Self = starting(EPOCH_2026).time(41).node(5).sequence(7).build_or_panic();

    /// Twitter's: time 41, datacenter 5, worker 5, sequence 12.
    pub const TWITTER: Self = starting(1_288_834_974_657)
        .time(41)
        .node_part("datacenter", 5)
        .node_part("worker", 5)
        .sequence(12)
        .build_or_panic();

    /// Discord's: time 42, worker 5, process 5, sequence 12.
    pub const DISCORD: Self = starting(1_420_070_400_000)
        .time(42)
        .node_part("worker", 5)
        .node_part("process", 5)
        .sequence(12)
        .build_or_panic();

    /// Instagram's: time 41, shard 13, sequence 10.
    pub const INSTAGRAM: Self =
        starting(1_314_220_021_721).time(41).node_part("shard", 13).sequence(10).build_or_panic();

    /// Mastodon's: time 48, sequence 16. Its only node is 0.
    pub const MASTODON: Self = starting(0).time(48).sequence(16).build_or_panic();

    /// Sonyflake's: time 39 in units of 10 ms, sequence 8, machine 16.
    pub const SONYFLAKE: Self = starting(1_409_529_600_000)
        .time(39)
        .sequence(8)
        .node_part("machine", 16)
        .tick_ms(10)
        .build_or_panic();

    /// TSID's: time 42, node 10, sequence 12.
    pub const TSID: Self =
        starting(1_577_836_800_000).time(42).node(10).sequence(12).build_or_panic();

    /// Every preset, with the name that parses to it.
    pub fn presets() -> impl Iterator<Item = (&'static str, Self)> {
        [
            ("classic", Self::CLASSIC),
            ("bulk", Self::BULK),
            ("tencent", Self::TENCENT),
            ("js_safe", Self::JS_SAFE),
            ("twitter", Self::TWITTER),
            ("discord", Self::DISCORD),
            ("instagram", Self::INSTAGRAM),
            ("mastodon", Self::MASTODON),
            ("sonyflake", Self::SONYFLAKE),
            ("tsid", Self::TSID),
        ]
        .into_iter()
    }
}
