//! An ID as the string of binary digits that FF1 works on.
//!
//! The string types that come with `fpe` allocate big integers. One machine word gives the same
//! results many times faster.

use fpe::ff1::{NumeralString, Operations};

use crate::Id;

pub(super) const RADIX: u32 = 2;

/// The lowest `len` bits of `value`: a whole ID, or one of its halves. The higher bits are zero.
pub(super) struct Bits {
    value: u64,
    len: usize,
}

impl Bits {
    /// `value` modulo 2 to the power of `len`.
    fn truncated(value: u64, len: usize) -> Self {
        Self { value: value & ((1 << len) - 1), len }
    }
}

impl From<Id> for Bits {
    fn from(id: Id) -> Self {
        Self { value: id.get(), len: 63 }
    }
}

impl From<Bits> for Id {
    fn from(bits: Bits) -> Self {
        Self::from_bits(bits.value)
    }
}

impl NumeralString for Bits {
    type Ops = Self;

    fn is_valid(&self, radix: u32) -> bool {
        radix == RADIX
    }

    fn numeral_count(&self) -> usize {
        self.len
    }

    fn split(&self) -> (Self, Self) {
        let low_len = self.len.div_ceil(2);
        let high = Self { value: self.value >> low_len, len: self.len - low_len };
        (high, Self::truncated(self.value, low_len))
    }

    fn concat(high: Self, low: Self) -> Self {
        Self { value: high.value << low.len | low.value, len: high.len + low.len }
    }
}

/// FF1 calls these on the halves, which have 31 and 32 bits, and so fit four bytes.
impl Operations for Bits {
    type Bytes = [u8; 4];

    fn numeral_count(&self) -> usize {
        self.len
    }

    fn to_be_bytes(&self, _radix: u32, byte_count: usize) -> [u8; 4] {
        debug_assert_eq!(byte_count, 4);
        (self.value as u32).to_be_bytes()
    }

    fn add_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, len: usize) -> Self {
        Self::truncated(self.value.wrapping_add(big_endian(other)), len)
    }

    fn sub_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, len: usize) -> Self {
        Self::truncated(self.value.wrapping_sub(big_endian(other)), len)
    }
}

/// The number that `bytes` spell, modulo 2 to the power of 64.
fn big_endian(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0, |number, byte| number << 8 | u64::from(byte))
}
