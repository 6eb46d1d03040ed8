//! Reading text as people paste it, and saying what is wrong with it.

use core::str::FromStr;

use super::{Id, IdError, unwrapped};

/// Longer text is refused unread. This leaves room for the longest ID with spaces and quotes.
pub(super) const MAX_TEXT_BYTES: usize = 256;

/// Reads a decimal ID. Spaces, line ends, a byte-order mark and a pair of quotes around it are
/// ignored.
///
/// ```
/// use snowmint::{Id, IdError};
///
/// assert_eq!("\"175928847299117063\"\r\n".parse::<Id>()?.get(), 175928847299117063);
/// assert_eq!("1.75929E+17".parse::<Id>(), Err(IdError::Float));
/// # Ok::<(), IdError>(())
/// ```
impl FromStr for Id {
    type Err = IdError;

    #[inline]
    fn from_str(text: &str) -> Result<Self, IdError> {
        // `u64` would also take a plus sign.
        if text.len() <= MAX_TEXT_BYTES
            && !text.starts_with('+')
            && let Ok(number) = text.parse::<u64>()
        {
            return number.try_into();
        }
        pasted_decimal(text)
    }
}

#[cold]
fn pasted_decimal(text: &str) -> Result<Id, IdError> {
    let pasted = Pasted::new(text)?;
    let unsigned = pasted.value.strip_prefix('-').unwrap_or(pasted.value);
    match pasted.check_digits(10, |byte| byte.is_ascii_digit()) {
        Ok(()) => pasted.value.parse::<u64>().or(Err(IdError::TooLarge))?.try_into(),
        Err(_) if is_whole(unsigned) => Err(IdError::Negative),
        Err(_) if is_float(unsigned) => Err(IdError::Float),
        Err(error) => Err(error),
    }
}

fn is_whole(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Spreadsheets in many languages write a comma for the point.
fn is_float(text: &str) -> bool {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
    is_whole(whole) && is_whole(fraction) && exponent.parse::<i16>().is_ok()
}

/// A text that is within the length limit, and the value left after [`unwrapped`] has trimmed it.
/// The value is not empty.
pub(super) struct Pasted<'a> {
    text: &'a str,
    pub(super) value: &'a str,
}

impl<'a> Pasted<'a> {
    pub(super) fn new(text: &'a str) -> Result<Self, IdError> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(IdError::TooLong);
        }
        match unwrapped(text) {
            "" => Err(IdError::Empty),
            value => Ok(Self { text, value }),
        }
    }

    /// Fails at the value's first character that is not a digit. The error counts its position from
    /// the start of the whole text, as the user sees it.
    pub(super) fn check_digits(
        &self,
        radix: u8,
        is_digit: impl Fn(u8) -> bool,
    ) -> Result<(), IdError> {
        let stray = self.value.char_indices().find(|&(_, c)| !u8::try_from(c).is_ok_and(&is_digit));
        let Some((index, found)) = stray else { return Ok(()) };
        let wrapping = self.value.as_ptr().addr() - self.text.as_ptr().addr();
        let position = self.text[..wrapping + index].chars().count() as u16 + 1;
        Err(IdError::Character { found, position, radix })
    }
}
