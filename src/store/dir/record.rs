//! The bytes of a directory store's files, as `docs/directory.md` describes them.
//!
//! A file is two copies of one record, a disk block each. A new mark goes into both, one after
//! the other, before it is used. So a torn write spoils only a copy whose mark was never used,
//! and later damage to either copy leaves the other.

use crate::{
    layout::{Layout, Node, Tick, UnixMs},
    store::protocol::{Token, is_running},
};

pub(super) const FORMAT: u64 = 1;
pub(super) const COPY_LEN: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub(super) layout: String,
    /// `None` in the namespace's own file.
    pub(super) node: Option<Node>,
    /// In the namespace's own file, the lift.
    pub(super) mark: Tick,
    /// The last process to write the record.
    pub(super) holder: String,
    pub(super) lease: Option<ClientLease>,
}

/// How a client of the service holds a node, since it can keep no lock. A release that does not know
/// this line drops it when it claims the node, and starts above the mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ClientLease {
    pub(super) token: Token,
    pub(super) floor: Tick,
    pub(super) expiry: UnixMs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    Damaged,
    Format(u64),
}

impl Record {
    pub(super) fn new(layout: &Layout, node: Option<Node>, mark: Tick, holder: &str) -> Self {
        Self { layout: layout.to_string(), node, mark, holder: holder.into(), lease: None }
    }

    pub(super) fn running_lease(&self, now: UnixMs) -> Option<ClientLease> {
        self.lease.filter(|lease| is_running(lease.expiry, now))
    }

    /// One copy.
    pub(super) fn encode(&self) -> Vec<u8> {
        let Self { layout, node, mark: Tick(mark), holder, lease } = self;
        let node = node.map_or("-".into(), |node| format!("{}", node.0));
        let lease = lease.map_or(String::new(), |ClientLease { token, floor, expiry }| {
            format!("lease {} {} {}\n", token.0, floor.0, expiry.0)
        });
        let body = format!(
            "snowmint {FORMAT}\nlayout {layout}\nnode {node}\nmark {mark}\nholder {holder}\n{lease}"
        );
        let sealed = format!("{body}crc32 {:08x}\n", crc32fast::hash(body.as_bytes()));
        let mut copy = sealed.into_bytes();
        copy.resize(COPY_LEN - 1, b' ');
        copy.push(b'\n');
        copy
    }

    /// The good copy with the higher mark, and its index in the file.
    pub(super) fn decode(file: &[u8]) -> Result<(usize, Self), Unreadable> {
        let mut good = Vec::new();
        for (index, copy) in file.chunks(COPY_LEN).take(2).enumerate() {
            match Self::decode_copy(copy) {
                Ok(record) => good.push((index, record)),
                Err(Unreadable::Damaged) => {}
                Err(format) => return Err(format),
            }
        }
        good.into_iter().max_by_key(|(_, record)| record.mark).ok_or(Unreadable::Damaged)
    }

    fn decode_copy(copy: &[u8]) -> Result<Self, Unreadable> {
        let copy = String::from_utf8_lossy(copy);
        let mut lines = checked_body(&copy).ok_or(Unreadable::Damaged)?.lines();
        let mut value = |key: &str| {
            let value = lines.next().and_then(|line| line.strip_prefix(key)?.strip_prefix(' '));
            value.ok_or(Unreadable::Damaged)
        };
        let number = |text: &str| text.parse().or(Err(Unreadable::Damaged));
        match number(value("snowmint")?)? {
            FORMAT => {}
            other => return Err(Unreadable::Format(other)),
        }
        Ok(Self {
            layout: value("layout")?.into(),
            node: match value("node")? {
                "-" => None,
                node => Some(Node(number(node)?)),
            },
            mark: Tick(number(value("mark")?)?),
            holder: value("holder")?.into(),
            lease: value("lease").ok().and_then(|text| {
                let mut numbers = text.split(' ').map_while(|word| word.parse().ok());
                let (token, floor) = (Token(numbers.next()?), Tick(numbers.next()?));
                Some(ClientLease { token, floor, expiry: UnixMs(numbers.next()?) })
            }),
        })
    }
}

/// The lines before the checksum, if it is theirs.
fn checked_body(copy: &str) -> Option<&str> {
    let (body, rest) = copy.split_at(copy.find("\ncrc32 ")? + 1);
    let stored = u32::from_str_radix(rest.get(6..14)?, 16).ok()?;
    (stored == crc32fast::hash(body.as_bytes())).then_some(body)
}
