//! Hiding an ID's time and sequence behind a key.

mod bits;

use alloc::sync::Arc;
use core::{fmt, marker::PhantomData, str::FromStr};

use aes::Aes256;
use fpe::ff1::FF1;

use self::bits::Bits;
pub(crate) use self::sealed::Maskable;
use crate::{
    Id, IdError, TypedId,
    id::{Prefix, strict},
};

/// Turns IDs into texts that look random, and back.
///
/// An ID shows when it was minted, and two IDs hint at how many were minted between them. A masked
/// ID shows neither to anyone who lacks the key. Keep the plain ID in the database, and mask it
/// where it leaves your service.
///
/// ```
/// use snowmint::{Id, Mask};
///
/// # let key: [u8; 32] = std::array::from_fn(|index| index as u8);
/// let mask = Mask::new(&key);
/// let id = Id::try_from(392311864492347219_u64)?;
/// let text = mask.hide(id).to_string();
/// assert_eq!(text, "35BBF9CAD46TF");
/// assert_eq!(mask.reveal(text.parse()?), id);
/// # Ok::<(), snowmint::IdError>(())
/// ```
///
/// A mask is neither access control nor a signature. Every well-formed text reveals to some ID, so
/// a made-up text or a wrong key gives a wrong ID and no error.
///
/// # Format
///
/// The same key and ID give the same text in every release. The cipher is FF1 (NIST SP 800-38G)
/// with AES-256 and radix 2, on the ID's 63 bits, the most significant first. The tweak is the
/// type's prefix in ASCII, without the underscore, and is empty if there is no prefix. The result
/// is written as [`Id::to_base32`] writes it, after the prefix and its underscore.
#[derive(Clone)]
pub struct Mask(Arc<FF1<Aes256>>);

impl Mask {
    /// A mask with this secret key, which should be 32 random bytes.
    pub fn new(key: &[u8; 32]) -> Self {
        Self(Arc::new(FF1::new(key, bits::RADIX).expect("FF1 allows radix 2")))
    }

    /// Masks an ID. Different IDs always give different results.
    pub fn hide(&self, id: Id) -> Masked {
        self.encrypt(id)
    }

    /// The ID that [`hide`](Self::hide) was given, if it had the same key.
    pub fn reveal(&self, masked: Masked) -> Id {
        self.decrypt(masked)
    }

    /// Masks a [typed ID](crate::typed_id). The text keeps the type's prefix, if it has one.
    ///
    /// ```
    /// use snowmint::{Layout, Mask};
    ///
    /// snowmint::typed_id! { struct OrderId: Layout::CLASSIC, prefix = "ord"; }
    ///
    /// # let key: [u8; 32] = std::array::from_fn(|index| index as u8);
    /// let mask = Mask::new(&key);
    /// let order: OrderId = "ord_0AWE5HZP3SKTK".parse()?;
    /// let text = mask.hide_typed(order).to_string();
    /// assert_eq!(text, "ord_1Q8XHSHY03682");
    /// assert_eq!(mask.reveal_typed::<OrderId>(text.parse()?)?, order);
    /// # Ok::<(), snowmint::IdError>(())
    /// ```
    pub fn hide_typed<T: TypedId>(&self, id: T) -> Masked<T> {
        self.encrypt(id.into())
    }

    /// The ID that [`hide_typed`](Self::hide_typed) was given, if it had the same key.
    ///
    /// # Errors
    ///
    /// If the result does not fit the type's layout. That takes a layout of fewer than 63 bits, and
    /// a text that was not made with this key.
    pub fn reveal_typed<T: TypedId>(&self, masked: Masked<T>) -> Result<T, IdError> {
        self.decrypt(masked).try_into()
    }

    fn encrypt<T: Maskable>(&self, id: Id) -> Masked<T> {
        let bits = self.0.encrypt(tweak::<T>(), &Bits::from(id));
        Masked::new(bits.expect("FF1 allows 63 bits").into())
    }

    fn decrypt<T: Maskable>(&self, masked: Masked<T>) -> Id {
        let bits = self.0.decrypt(tweak::<T>(), &Bits::from(masked.ciphertext));
        bits.expect("FF1 allows 63 bits").into()
    }
}

/// With this tweak, one number masks differently under each prefix. So nobody can tell that a user
/// and an account have the same number.
fn tweak<T: Maskable>() -> &'static [u8] {
    T::PREFIX.map_or("", Prefix::as_str).as_bytes()
}

/// Leaves out the key.
impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mask").finish_non_exhaustive()
    }
}

/// An [`Id`] or a typed ID, as a [`Mask`] hides it.
///
/// Its text is 13 characters of base32, after the prefix of `T` if there is one. `parse` accepts
/// only the exact text that `Display` writes. With the `serde` feature it is that text in every
/// format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Masked<T = Id> {
    /// It has an ID's range and an ID's text form, but its bits mean nothing.
    ciphertext: Id,
    hides: PhantomData<T>,
}

impl<T> Masked<T> {
    pub(crate) fn new(ciphertext: Id) -> Self {
        Self { ciphertext, hides: PhantomData }
    }
}

impl<T: Maskable> fmt::Display for Masked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        strict::write(T::PREFIX, self.ciphertext, f)
    }
}

impl<T: Maskable> fmt::Debug for Masked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Masked").field(&format_args!("{self}")).finish()
    }
}

impl<T: Maskable> FromStr for Masked<T> {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        strict::read(T::PREFIX, text).map(Self::new)
    }
}

mod sealed {
    use super::{Id, Prefix, TypedId};

    /// `Id` and the typed IDs.
    #[diagnostic::on_unimplemented(message = "`Masked` holds an `Id` or a typed ID, not `{Self}`")]
    pub trait Maskable {
        const PREFIX: Option<Prefix>;
    }

    impl Maskable for Id {
        const PREFIX: Option<Prefix> = None;
    }

    impl<T: TypedId> Maskable for T {
        const PREFIX: Option<Prefix> = T::__PREFIX;
    }
}
