//! The fixed-width forms, which sort as the numbers do.

use super::{Id, IdError, IdText, parse::Pasted};

static BASE32: Form<32, 13> = Form::new(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ")
    .reading(b'O', 0)
    .reading(b'I', 1)
    .reading(b'L', 1)
    .in_either_case();
static BASE62: Form<62, 11> =
    Form::new(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
static HEX: Form<16, 16> = Form::new(b"0123456789abcdef").in_either_case();

impl Id {
    /// The ID as 13 characters of Crockford's base32, in upper case, as TSID writes it.
    ///
    /// ```
    /// use snowmint::Id;
    ///
    /// let id = Id::try_from(392311864492347219_u64)?;
    /// assert_eq!(id.to_base32(), "0AWE5HZP3SKTK");
    /// assert_eq!(Id::from_base32("0awe5hzp3sktk")?, id);
    /// # Ok::<(), snowmint::IdError>(())
    /// ```
    #[inline]
    pub fn to_base32(self) -> IdText {
        BASE32.write(self)
    }

    /// Reads [`to_base32`](Self::to_base32)'s form in either case, with `O` for 0, and `I` or `L`
    /// for 1. Like every form, it ignores spaces, a byte-order mark and quotes around the text.
    ///
    /// # Errors
    ///
    /// If the text is not 13 digits, or is above [`Id::MAX`].
    #[inline]
    pub fn from_base32(text: &str) -> Result<Self, IdError> {
        BASE32.read(text)
    }

    /// The ID as 11 characters of `0-9A-Za-z`. Case matters, so store it in a column that
    /// compares bytes.
    ///
    /// ```
    /// use snowmint::Id;
    ///
    /// let id = Id::try_from(2392532113823103012_u64)?;
    /// assert_eq!(id.to_base62(), "2qjozYFz4T6");
    /// assert_eq!(Id::from_base62("2qjozYFz4T6")?, id);
    /// # Ok::<(), snowmint::IdError>(())
    /// ```
    #[inline]
    pub fn to_base62(self) -> IdText {
        BASE62.write(self)
    }

    /// Reads [`to_base62`](Self::to_base62)'s form.
    ///
    /// # Errors
    ///
    /// If the text is not 11 digits, or is above [`Id::MAX`].
    #[inline]
    pub fn from_base62(text: &str) -> Result<Self, IdError> {
        BASE62.read(text)
    }

    /// The ID as 16 hex digits, in lower case.
    ///
    /// ```
    /// use snowmint::Id;
    ///
    /// let id = Id::try_from(48879_u64)?;
    /// assert_eq!(id.to_hex(), "000000000000beef");
    /// assert_eq!(Id::from_hex("000000000000BEEF")?, id);
    /// # Ok::<(), snowmint::IdError>(())
    /// ```
    #[inline]
    pub fn to_hex(self) -> IdText {
        HEX.write(self)
    }

    /// Reads [`to_hex`](Self::to_hex)'s form in either case.
    ///
    /// # Errors
    ///
    /// If the text is not 16 digits, or is above [`Id::MAX`].
    #[inline]
    pub fn from_hex(text: &str) -> Result<Self, IdError> {
        HEX.read(text)
    }

    /// The ID's bytes, the most significant first, so that they sort as IDs do in a key-value store.
    ///
    /// ```
    /// use snowmint::Id;
    ///
    /// let id = Id::try_from(258_u64)?;
    /// assert_eq!(id.to_be_bytes(), [0, 0, 0, 0, 0, 0, 1, 2]);
    /// assert_eq!(Id::from_be_bytes(id.to_be_bytes())?, id);
    /// # Ok::<(), snowmint::IdError>(())
    /// ```
    #[inline]
    pub const fn to_be_bytes(self) -> [u8; 8] {
        self.0.to_be_bytes()
    }

    /// Reads [`to_be_bytes`](Self::to_be_bytes)'s form.
    ///
    /// # Errors
    ///
    /// If the top bit is set.
    #[inline]
    pub fn from_be_bytes(bytes: [u8; 8]) -> Result<Self, IdError> {
        u64::from_be_bytes(bytes).try_into()
    }
}

/// Digits are read this many at a time, with one check for them all.
const GROUP: usize = 5;
/// Stored as the value of a byte that is not a digit. It is greater than any group of real digits,
/// so one such byte makes its whole group fail the check.
const NO_DIGIT: u32 = u32::MAX;

/// A text form: `WIDTH` digits of base `RADIX`, the most significant first. `WIDTH` is the fewest
/// digits that can hold every ID.
struct Form<const RADIX: usize, const WIDTH: usize> {
    /// Every number of two digits, in order. Writing two digits at a time halves the divisions.
    pairs: [[[u8; 2]; RADIX]; RADIX],
    /// Each byte's value as a digit.
    values: [u32; 256],
}

impl<const RADIX: usize, const WIDTH: usize> Form<RADIX, WIDTH> {
    /// `digits` are in ASCII order, so that texts sort as numbers do.
    const fn new(digits: &[u8; RADIX]) -> Self {
        assert!(digits.is_ascii() && (RADIX as u64).pow(GROUP as u32) <= NO_DIGIT as u64);
        let mut form = Self { pairs: [[[0; 2]; RADIX]; RADIX], values: [NO_DIGIT; 256] };
        let mut number = 0;
        while number < RADIX * RADIX {
            let (high, low) = (number / RADIX, number % RADIX);
            form.pairs[high][low] = [digits[high], digits[low]];
            form.values[digits[low] as usize] = low as u32;
            number += 1;
        }
        form
    }

    const fn reading(mut self, byte: u8, value: u32) -> Self {
        self.values[byte as usize] = value;
        self
    }

    const fn in_either_case(mut self) -> Self {
        let mut upper = b'A';
        while upper <= b'Z' {
            let lower = upper.to_ascii_lowercase();
            let value = self.values[upper as usize] & self.values[lower as usize];
            self = self.reading(upper, value).reading(lower, value);
            upper += 1;
        }
        self
    }

    #[inline]
    fn write(&self, id: Id) -> IdText {
        let (pairs, mut text, mut rest) = (self.pairs.as_flattened(), [0; WIDTH], id.0);
        for place in text.rchunks_mut(2) {
            let pair = &pairs[(rest % pairs.len() as u64) as usize];
            place.copy_from_slice(&pair[2 - place.len()..]);
            rest /= pairs.len() as u64;
        }
        IdText::new(text)
    }

    #[inline]
    fn read(&self, text: &str) -> Result<Id, IdError> {
        self.read_exact(text).map_or_else(|| self.read_pasted(text), Ok)
    }

    /// The fast path. It gives `None` unless `text` is an ID with nothing around it.
    #[inline]
    fn read_exact(&self, text: &str) -> Option<Id> {
        let text: &[u8; WIDTH] = text.as_bytes().try_into().ok()?;
        let (top, groups) = text.as_rchunks::<GROUP>();
        let mut number = self.value(top)?;
        for group in groups {
            let shifted = number.checked_mul((RADIX as u64).pow(GROUP as u32))?;
            number = shifted.checked_add(self.value(group)?)?;
        }
        number.try_into().ok()
    }

    /// The value of at most `GROUP` digits, or `None` if one of the bytes is not a digit.
    #[inline]
    fn value(&self, digits: &[u8]) -> Option<u64> {
        let values = digits.iter().map(|&byte| u64::from(self.values[usize::from(byte)]));
        let sum = values.fold(0, |sum, value| sum * RADIX as u64 + value);
        (sum < NO_DIGIT.into()).then_some(sum)
    }

    #[cold]
    #[inline(never)]
    fn read_pasted(&self, text: &str) -> Result<Id, IdError> {
        let pasted = Pasted::new(text)?;
        pasted.check_digits(RADIX as u8, |byte| self.values[usize::from(byte)] != NO_DIGIT)?;
        match pasted.value.len() {
            found if found == WIDTH => self.read_exact(pasted.value).ok_or(IdError::TooLarge),
            found => Err(IdError::Length { found: found as u16, expected: WIDTH as u8 }),
        }
    }
}
