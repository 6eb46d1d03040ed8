//! The keys and values that are stored. `docs/own-store.md` describes them, and they are kept for good.

use std::{
    fmt::{self, Write},
    str::FromStr,
};

use super::Entry;
use crate::{
    layout::{Geometry, Node, UnixMs},
    store::{
        StoreError, StoreErrorKind, StoreResult,
        admin::handover::UNKNOWN_REASON,
        protocol::{History, Namespace, Token, is_running},
    },
};

const FORMAT: u64 = 1;

/// The prefix of every namespace's own key.
pub(super) const NAMESPACES: &str = "namespaces/";

/// The keys of one namespace.
pub(super) struct Paths {
    pub(super) namespace: Namespace,
    pub(super) head: String,
    /// The prefix of its nodes' keys.
    pub(super) nodes: String,
}

impl Paths {
    /// Any byte but a small letter or a digit becomes `-` and two hex digits. So no name can act as
    /// a pattern or a path, and names stay apart in a store that ignores case.
    pub(super) fn of(namespace: &Namespace) -> Self {
        let mut name = String::new();
        for byte in namespace.as_str().bytes() {
            let _ = match byte {
                b'a'..=b'z' | b'0'..=b'9' => name.write_char(byte.into()),
                _ => write!(name, "-{byte:02x}"),
            };
        }
        let (head, nodes) = (format!("{NAMESPACES}{name}"), format!("nodes/{name}/"));
        Self { namespace: namespace.clone(), head, nodes }
    }

    /// The namespace whose own key this is.
    pub(super) fn with_head(key: &str) -> Option<Self> {
        let escaped = key.strip_prefix(NAMESPACES)?.replace('-', "%");
        let name = percent_encoding::percent_decode_str(&escaped).decode_utf8().ok()?;
        Some(Self::of(&Namespace::new(&name).ok()?)).filter(|paths| paths.head == key)
    }

    pub(super) fn node(&self, node: Node) -> String {
        format!("{}{}", self.nodes, node.0)
    }

    /// The node whose key this is. A key such as `07` is not ours.
    pub(super) fn node_in(&self, key: &str) -> Option<Node> {
        let digits = key.strip_prefix(&self.nodes)?;
        let is_plain = digits == "0" || !digits.starts_with(['0', '+']);
        digits.parse().ok().filter(|_| is_plain).map(Node)
    }
}

/// Makes each value of an entry differ from all before it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WriteId {
    /// How often the entry has been written.
    pub(super) serial: u64,
    /// The writer's token, because the serial starts again if the store loses writes.
    writer: u64,
}

impl WriteId {
    pub(super) fn next(self, writer: Token) -> Self {
        Self { serial: self.serial.wrapping_add(1), writer: writer.0 }
    }
}

impl fmt::Display for WriteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "format={FORMAT} serial={} writer={:016x}", self.serial, self.writer)
    }
}

/// A record, and the version to expect when it is replaced.
#[derive(Clone, Debug, Default)]
pub(super) struct Stored<T> {
    pub(super) record: T,
    /// `None` if there is no entry yet.
    pub(super) version: Option<String>,
}

pub(super) trait Record: fmt::Display + Sized {
    /// Reads what follows the [`WriteId`].
    fn from_fields(write_id: WriteId, fields: Fields<'_>) -> Option<Self>;

    fn parse(entry: Entry, namespace: &Namespace) -> StoreResult<Stored<Self>> {
        let damaged = || {
            let message = format!(
                "the entry {:?} of the namespace {:?} cannot be read; restore it",
                entry.key,
                namespace.as_str()
            );
            StoreError::new(StoreErrorKind::Damaged, message)
        };
        let mut fields = Fields(&entry.value);
        namespace.check_format(fields.value("format").ok_or_else(damaged)?, FORMAT)?;
        let write_id = fields.value("serial").zip(fields.hex("writer"));
        let record = write_id
            .and_then(|(serial, writer)| Self::from_fields(WriteId { serial, writer }, fields));
        Ok(Stored { record: record.ok_or_else(damaged)?, version: Some(entry.version) })
    }
}

/// A namespace's own record.
#[derive(Clone, Debug)]
pub(super) struct Head {
    pub(super) write_id: WriteId,
    /// How often the namespace has been dropped.
    pub(super) drops: u64,
    /// `None` from a drop until the next claim.
    pub(super) layout: Option<String>,
    pub(super) history: History,
}

impl Record for Head {
    fn from_fields(write_id: WriteId, mut fields: Fields<'_>) -> Option<Self> {
        let drops = fields.value("drops")?;
        let layout = Some(fields.word("layout")?).filter(|it| *it != "dropped").map(String::from);
        Some(Self { write_id, drops, layout, history: History::parse(fields.rest("history")?)? })
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { write_id, drops, history, .. } = self;
        let layout = self.layout.as_deref().unwrap_or("dropped");
        write!(f, "{write_id} drops={drops} layout={layout} history={history}")
    }
}

/// A node's record. Its floor and mark are the times at which those ticks start, so that they keep
/// their meaning even if a claim races with a drop and a change of layout.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) write_id: WriteId,
    /// The record counts for nothing once the namespace has been dropped this often. 0 for never.
    pub(super) void_after: u64,
    pub(super) floor: UnixMs,
    pub(super) mark: UnixMs,
    pub(super) owner: Option<Owner>,
}

#[derive(Clone, Debug)]
pub(super) struct Owner {
    pub(super) token: Token,
    pub(super) expiry: UnixMs,
    pub(super) holder: String,
}

impl Default for Slot {
    fn default() -> Self {
        let never = UnixMs(0);
        Self { write_id: WriteId::default(), void_after: 0, floor: never, mark: never, owner: None }
    }
}

impl Slot {
    pub(super) fn is_void(&self, head: &Head) -> bool {
        (1..=head.drops).contains(&self.void_after)
    }

    /// Makes a void record read as that of a node that was never used.
    pub(super) fn apply_drops(&mut self, head: &Head) {
        if self.is_void(head) {
            *self = Self { write_id: self.write_id, ..Self::default() };
        }
    }

    /// What the node is reserved for. The reason stands as the holder of an owner that has expired.
    /// Release 0.1.1 overwrites that if it finds no other node, and leaves the floor at the last tick.
    pub(super) fn reservation(&self, geometry: &Geometry) -> Option<&str> {
        let reason = self.owned_by(Token::RESERVED).map(|owner| owner.holder.as_str());
        reason.or((geometry.tick_at(self.floor) >= geometry.last_tick()).then_some(UNKNOWN_REASON))
    }

    /// The mark that a reserved node had, if it is still known.
    pub(super) fn true_mark(&self, geometry: &Geometry) -> Option<UnixMs> {
        match self.reservation(geometry) {
            None => Some(self.mark),
            Some(_) => self.owned_by(Token::RESERVED).map(|_| self.floor),
        }
    }

    /// The owner, if it has this token.
    pub(super) fn owned_by(&self, token: Token) -> Option<&Owner> {
        self.owner.as_ref().filter(|owner| owner.token == token)
    }

    /// The owner, unless it has expired.
    pub(super) fn held_at(&self, now: UnixMs) -> Option<&Owner> {
        self.owner.as_ref().filter(|owner| is_running(owner.expiry, now))
    }
}

impl Record for Slot {
    fn from_fields(write_id: WriteId, mut fields: Fields<'_>) -> Option<Self> {
        let void_after = fields.value("void")?;
        let (floor, mark) = (UnixMs(fields.value("floor")?), UnixMs(fields.value("mark")?));
        // A free node says so, or a value that was cut short could pass for one with a lower mark.
        let owner = match fields.0 {
            "owner=none" => None,
            _ => Some(Owner {
                token: Token(fields.hex("owner")?),
                expiry: UnixMs(fields.value("expiry")?),
                holder: fields.rest("holder")?.into(),
            }),
        };
        Some(Self { write_id, void_after, floor, mark, owner })
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { write_id, void_after, floor, mark, owner } = self;
        write!(f, "{write_id} void={void_after} floor={} mark={} owner=", floor.0, mark.0)?;
        match owner {
            None => f.write_str("none"),
            Some(Owner { token, expiry, holder }) => {
                write!(f, "{:016x} expiry={} holder={holder}", token.0, expiry.0)
            }
        }
    }
}

/// The records of a namespace's nodes, in order.
pub(super) type Slots = Vec<(Node, Stored<Slot>)>;

/// What is left of a value: `name=text`, in a fixed order and with spaces between.
pub(super) struct Fields<'a>(&'a str);

impl<'a> Fields<'a> {
    fn rest(&self, name: &str) -> Option<&'a str> {
        self.0.strip_prefix(name)?.strip_prefix('=')
    }

    fn word(&mut self, name: &str) -> Option<&'a str> {
        let text = self.rest(name)?;
        let word;
        (word, self.0) = text.split_once(' ').unwrap_or((text, ""));
        Some(word)
    }

    fn value<T: FromStr>(&mut self, name: &str) -> Option<T> {
        self.word(name)?.parse().ok()
    }

    fn hex(&mut self, name: &str) -> Option<u64> {
        u64::from_str_radix(self.word(name)?, 16).ok()
    }
}
