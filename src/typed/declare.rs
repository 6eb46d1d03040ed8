//! The macro that declares typed IDs.

/// Declares distinct ID types, each tied to a `const` [`Layout`](crate::Layout).
///
/// ```
/// use snowmint::{Generator, Layout};
///
/// snowmint::typed_id! {
///     /// The key of an order.
///     pub struct OrderId: Layout::CLASSIC;
///     pub struct UserId: Layout::CLASSIC;
/// }
///
/// let ids = Generator::new(Layout::CLASSIC, 7)?;
/// let (orders, users) = (ids.typed::<OrderId>()?, ids.typed::<UserId>()?);
/// let (order, user): (OrderId, UserId) = (orders.next_id()?, users.next_id()?);
/// assert_eq!(OrderId::from_base32(&order.to_base32())?, order);
/// assert_eq!(user.parts().node(), 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Each type has the methods and traits of [`Id`](crate::Id), with those of the `serde`,
/// `schemars` and `sqlx` features. The type belongs to your crate, so you can add more.
/// It also has:
///
/// | Item | Gives |
/// |---|---|
/// | `LAYOUT` | the layout |
/// | `parts()`, `time()` | the ID's [`Parts`](crate::Parts), and its `SystemTime` |
/// | `bounds(range)`, `bounds_unix_ms(range)` | [the IDs of a time range](crate::Layout::bounds_unix_ms), in this type |
/// | `Id::from`, `try_from(Id)` | conversions to and from an untyped ID |
///
/// Every conversion and parser refuses a number with more bits than the layout has. The compiler
/// refuses one type where another is expected:
///
/// ```compile_fail,E0308
/// # use snowmint::Layout;
/// # snowmint::typed_id! { struct OrderId: Layout::CLASSIC; struct UserId: Layout::CLASSIC; }
/// let order: OrderId = UserId::default();
/// ```
///
/// # Options
///
/// Options follow the layout, in any order.
///
/// | Option | Effect |
/// |---|---|
/// | `prefix = "ord"` | `Display`, `FromStr`, readable serde formats and schemas use the form `ord_0AWE5HZP3SKTK`. The type gains the constant `PREFIX`. |
/// | `with = [diesel, postgres_types, sea_orm, utoipa]` | Adds the traits of the crates that you list. Each needs snowmint's feature for that crate. |
/// | `without = [schemars, serde, sqlx]` | Leaves out the traits of the crates that you list, so that you can write your own. |
///
/// ```
/// use snowmint::Layout;
///
/// snowmint::typed_id! {
///     pub struct OrderId: Layout::CLASSIC, prefix = "ord";
///     pub struct UserId: Layout::CLASSIC, prefix = "usr", without = [serde];
/// }
///
/// let order = OrderId::try_from(392311864492347219_u64)?;
/// assert_eq!(order.to_string(), "ord_0AWE5HZP3SKTK");
/// assert!(order.to_string().parse::<UserId>().is_err());
/// # Ok::<(), snowmint::IdError>(())
/// ```
///
/// A prefix has 1 to 16 characters from `a-z`, `0-9` and `_`. It starts with a letter, and does not
/// end in `_`. Any other is a compile error:
///
/// ```compile_fail,E0080
/// snowmint::typed_id! { struct OrderId: snowmint::Layout::CLASSIC, prefix = "ord_"; }
/// ```
#[macro_export]
macro_rules! typed_id {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident: $layout:expr $(, $option:ident = $value:tt)*;
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        $visibility struct $name($crate::Id);

        impl $name {
            /// The layout of every ID of this type.
            pub const LAYOUT: $crate::Layout = $layout;
        }

        const _: () = {
            // A crate of edition 2018 does not have these traits in its prelude.
            use ::core::convert::{TryFrom as _, TryInto as _};

            $crate::__snowmint_methods!($name);
            $crate::__snowmint_traits!($name);
            $crate::__private::impl_time!($name);
            $crate::__snowmint_options!(
                $name [] [impl_serde impl_schemars impl_sqlx] $($option = $value)*
            );
        };
    )+};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_methods {
    ($name:ident) => {
        impl $name {
            /// The greatest ID of the layout.
            pub const MAX: Self = Self($crate::__private::greatest(&Self::LAYOUT));

            /// The ID as a number.
            #[inline]
            pub const fn get(self) -> u64 {
                self.0.get()
            }

            /// The ID's time, node and sequence.
            pub fn parts(self) -> $crate::Parts {
                Self::LAYOUT.decode(self.0).expect("a typed ID fits its layout")
            }

            /// The first and the last ID of a range of milliseconds since 1970, or `None` if the
            /// layout has no time in it.
            pub fn bounds_unix_ms(
                range: impl ::core::ops::RangeBounds<u64>,
            ) -> ::core::option::Option<::core::ops::RangeInclusive<Self>> {
                Self::LAYOUT.bounds_unix_ms(range).map(|ids| Self(*ids.start())..=Self(*ids.end()))
            }
        }

        $crate::__snowmint_methods!($name, "base32", to_base32 -> $crate::IdText, from_base32(&str));
        $crate::__snowmint_methods!($name, "base62", to_base62 -> $crate::IdText, from_base62(&str));
        $crate::__snowmint_methods!($name, "hex", to_hex -> $crate::IdText, from_hex(&str));
        $crate::__snowmint_methods!($name, "big-endian bytes", to_be_bytes -> [u8; 8], from_be_bytes([u8; 8]));
    };
    ($name:ident, $form:literal, $to:ident -> $output:ty, $from:ident($input:ty)) => {
        impl $name {
            #[doc = ::core::concat!("The ID in ", $form, ", which sorts as the number does.")]
            #[inline]
            pub fn $to(self) -> $output {
                self.0.$to()
            }

            #[doc = ::core::concat!("Reads an ID in ", $form, ".")]
            ///
            /// # Errors
            ///
            /// If the input is not in that form, or does not fit the layout.
            #[inline]
            pub fn $from(input: $input) -> ::core::result::Result<Self, $crate::IdError> {
                $crate::Id::$from(input)?.try_into()
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_time {
    ($name:ident) => {
        impl $name {
            /// The start of the ID's tick.
            pub fn time(self) -> $crate::__private::SystemTime {
                self.parts().time()
            }

            /// The first and the last ID of a time range, or `None` if the layout has no time
            /// in it.
            pub fn bounds(
                range: impl ::core::ops::RangeBounds<$crate::__private::SystemTime>,
            ) -> ::core::option::Option<::core::ops::RangeInclusive<Self>> {
                Self::LAYOUT.bounds(range).map(|ids| Self(*ids.start())..=Self(*ids.end()))
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_traits {
    ($name:ident) => {
        impl ::core::convert::TryFrom<$crate::Id> for $name {
            type Error = $crate::IdError;

            #[inline]
            fn try_from(id: $crate::Id) -> ::core::result::Result<Self, $crate::IdError> {
                $crate::__private::at_most(Self::MAX.0, id).map(Self)
            }
        }

        impl ::core::convert::From<$name> for $crate::Id {
            #[inline]
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl ::core::str::FromStr for $name {
            type Err = $crate::IdError;

            #[inline]
            fn from_str(text: &str) -> ::core::result::Result<Self, $crate::IdError> {
                $crate::__private::parse(text)
            }
        }

        impl ::core::fmt::Display for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::display(*self, f)
            }
        }

        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_tuple(::core::stringify!($name)).field(&self.get()).finish()
            }
        }

        $crate::__snowmint_traits!($name, u64);
        $crate::__snowmint_traits!($name, i64);
    };
    ($name:ident, $number:ty) => {
        impl ::core::convert::TryFrom<$number> for $name {
            type Error = $crate::IdError;

            #[inline]
            fn try_from(number: $number) -> ::core::result::Result<Self, $crate::IdError> {
                $crate::Id::try_from(number)?.try_into()
            }
        }

        impl ::core::convert::From<$name> for $number {
            #[inline]
            fn from(id: $name) -> Self {
                id.0.into()
            }
        }
    };
}
