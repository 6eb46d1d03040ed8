//! Distinct ID types, each tied to a layout.

mod declare;
pub mod expansion;
mod generator;
mod options;

use alloc::boxed::Box;
use core::fmt;

pub use generator::{TypedGenerator, TypedLocal};

use crate::{Id, IdError, Layout, id::Prefix};

/// A type declared by [`typed_id!`](crate::typed_id). Use it as a bound; only the macro
/// implements it.
pub trait TypedId: Copy + Into<Id> + TryFrom<Id, Error = IdError> {
    /// The layout of every ID of this type.
    const LAYOUT: Layout;

    /// The type's prefix. A plain name would be ambiguous beside a `PREFIX` in a user's own trait.
    #[doc(hidden)]
    const __PREFIX: Option<Prefix> = None;

    /// Wraps an ID with no check. The caller knows that it fits the layout.
    #[doc(hidden)]
    fn __of_layout(id: Id) -> Self;
}

/// The error of [`Generator::typed`](crate::Generator::typed): the type and the generator have
/// different layouts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayoutMismatch {
    type_name: &'static str,
    /// The type's layout, and then the generator's.
    layouts: Box<(Layout, Layout)>,
}

impl fmt::Display for LayoutMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, (wanted, found)) = (self.type_name, &*self.layouts);
        write!(
            f,
            "{name} has the layout {wanted}, but the generator has {found}; build one with {name}::LAYOUT"
        )
    }
}

impl core::error::Error for LayoutMismatch {}
