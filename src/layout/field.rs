//! A layout's named fields, held inline so that a layout is `Copy` and `const`.

use core::fmt;

/// The start of a text, cut to at most [`Name::MAX_LEN`] bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Name {
    bytes: [u8; Self::MAX_LEN],
    len: u8,
}

impl Name {
    pub(super) const MAX_LEN: usize = 24;

    pub(super) const fn new(text: &str) -> Self {
        let mut len = Self::MAX_LEN;
        // Past the end of a short text is no boundary either.
        while !text.is_char_boundary(len) {
            len -= 1;
        }
        let mut bytes = [0; Self::MAX_LEN];
        let head = text.as_bytes().split_at(len).0;
        bytes.split_at_mut(len).0.copy_from_slice(head);
        Self { bytes, len: len as u8 }
    }

    pub(super) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len as usize).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }

    pub(super) const fn is(&self, text: &str) -> bool {
        self.as_str().eq_ignore_ascii_case(text)
    }

    /// Whether `text` can name a field: it then reads back from the text form as itself.
    pub(super) const fn is_valid(text: &str) -> bool {
        let [b'a'..=b'z', rest @ ..] = text.as_bytes() else {
            return false;
        };
        let mut rest = rest;
        while let [b'a'..=b'z' | b'0'..=b'9' | b'_', tail @ ..] = rest {
            rest = tail;
        }
        rest.is_empty()
            && text.len() <= Self::MAX_LEN
            && !matches!(text.as_bytes(), b"tick" | b"epoch")
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub(super) name: Name,
    pub(super) bits: u8,
}

impl Field {
    pub(super) const fn is_node_part(&self) -> bool {
        !(self.name.is("time") || self.name.is("sequence") || self.name.is("spare"))
    }
}

/// Fields from the top bit down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fields {
    list: [Field; Self::MAX_LEN],
    len: u8,
}

impl Fields {
    pub(super) const MAX_LEN: usize = 8;

    pub(super) const EMPTY: Self =
        Self { list: [Field { name: Name::new(""), bits: 0 }; Self::MAX_LEN], len: 0 };

    pub(super) const fn as_slice(&self) -> &[Field] {
        self.list.split_at(self.len as usize).0
    }

    /// There must be room.
    pub(super) const fn push(&mut self, field: Field) {
        self.list[self.len as usize] = field;
        self.len += 1;
    }

    pub(super) const fn position(&self, name: &str) -> Option<usize> {
        let mut fields = self.as_slice();
        while let [before @ .., field] = fields {
            if field.name.is(name) {
                return Some(before.len());
            }
            fields = before;
        }
        None
    }

    /// Sets a field's width. A field of no bits goes away.
    pub(super) const fn resize(&mut self, index: usize, bits: u8) {
        self.list[index].bits = bits;
        let old = *self;
        let mut fields = old.as_slice();
        *self = Self::EMPTY;
        while let [field, rest @ ..] = fields {
            if field.bits > 0 {
                self.push(*field);
            }
            fields = rest;
        }
    }
}
