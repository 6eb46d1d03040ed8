//! Minting typed IDs.

use core::{any, marker::PhantomData};

use super::{LayoutMismatch, TypedId};
use crate::{
    Generator, Health, Local, MintError,
    clock::{Clock, DefaultClock},
};
#[cfg(feature = "std")]
use crate::{Id, store::StoreError};

/// Safe code cannot treat a slice of typed IDs as a slice of `Id`. So `fill` mints into a buffer of
/// this length, and copies from there.
#[cfg(feature = "std")]
const RELAY_LEN: usize = 256;

impl<C: Clock> Generator<C> {
    /// A clone of this generator that mints a type declared by [`typed_id!`](crate::typed_id).
    /// One generator can serve several types, and never gives two of them the same number.
    ///
    /// ```
    /// use snowmint::{Generator, Layout};
    ///
    /// snowmint::typed_id! { struct OrderId: Layout::CLASSIC; }
    ///
    /// let orders = Generator::new(OrderId::LAYOUT, 7)?.typed::<OrderId>()?;
    /// assert!(orders.next_id()? < orders.next_id()?);
    /// assert!(Generator::new(Layout::DISCORD, 7)?.typed::<OrderId>().is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the type has another layout.
    pub fn typed<T: TypedId>(&self) -> Result<TypedGenerator<T, C>, LayoutMismatch> {
        // The names of the fields may differ, because names do not change IDs.
        if self.layout().geometry != T::LAYOUT.geometry {
            let layouts = (T::LAYOUT, *self.layout()).into();
            return Err(LayoutMismatch { type_name: any::type_name::<T>(), layouts });
        }
        Ok(TypedGenerator::of_matching(self.clone()))
    }
}

/// A [`Generator`] whose IDs are of type `T`, from [`Generator::typed`] or `Config::build_typed`.
/// Each method behaves like the untyped method of the same name, and has the same errors.
#[derive(Debug)]
pub struct TypedGenerator<T, C = DefaultClock> {
    untyped: Generator<C>,
    mints: PhantomData<fn() -> T>,
}

impl<T: TypedId, C: Clock> TypedGenerator<T, C> {
    /// The caller has checked that `untyped` has the type's layout.
    pub(crate) fn of_matching(untyped: Generator<C>) -> Self {
        Self { untyped, mints: PhantomData }
    }

    /// As [`Generator::try_next_id`].
    #[inline]
    pub fn try_next_id(&self) -> Result<T, MintError> {
        self.untyped.try_next_id().map(T::__of_layout)
    }

    /// As [`Generator::try_reserve_up_to`].
    #[inline]
    pub fn try_reserve_up_to(
        &self,
        max: usize,
    ) -> Result<impl ExactSizeIterator<Item = T> + use<T, C>, MintError> {
        Ok(self.untyped.try_reserve_up_to(max)?.map(T::__of_layout))
    }

    /// As [`Generator::local`].
    pub fn local(&self) -> TypedLocal<T, C> {
        TypedLocal { untyped: self.untyped.local(), mints: PhantomData }
    }

    /// As [`Generator::health`].
    pub fn health(&self) -> Health {
        self.untyped.health()
    }

    /// The untyped generator, which has the other methods.
    pub fn untyped(&self) -> &Generator<C> {
        &self.untyped
    }
}

#[cfg(feature = "std")]
impl<T: TypedId, C: Clock> TypedGenerator<T, C> {
    /// As [`Generator::next_id`].
    #[inline]
    pub fn next_id(&self) -> Result<T, MintError> {
        self.untyped.next_id().map(T::__of_layout)
    }

    /// As [`Generator::close`].
    pub fn close(&self) -> Result<(), StoreError> {
        self.untyped.close()
    }

    /// As [`Generator::fill`].
    pub fn fill(&self, buffer: &mut [T]) -> Result<(), MintError> {
        let mut relay = [Id::default(); RELAY_LEN];
        for chunk in buffer.chunks_mut(RELAY_LEN) {
            self.untyped.fill(&mut relay[..chunk.len()])?;
            relabel(&relay, chunk);
        }
        Ok(())
    }
}

#[cfg(feature = "tokio")]
impl<T: TypedId, C: Clock> TypedGenerator<T, C> {
    /// As [`Generator::next_id_async`].
    pub async fn next_id_async(&self) -> Result<T, MintError> {
        self.untyped.next_id_async().await.map(T::__of_layout)
    }

    /// As [`Generator::close_async`].
    pub async fn close_async(&self) -> Result<(), StoreError> {
        self.untyped.close_async().await
    }

    /// As [`Generator::fill_async`].
    pub async fn fill_async(&self, buffer: &mut [T]) -> Result<(), MintError> {
        let mut relay = [Id::default(); RELAY_LEN];
        for chunk in buffer.chunks_mut(RELAY_LEN) {
            self.untyped.fill_async(&mut relay[..chunk.len()]).await?;
            relabel(&relay, chunk);
        }
        Ok(())
    }
}

#[cfg(feature = "std")]
fn relabel<T: TypedId>(ids: &[Id], typed: &mut [T]) {
    for (slot, &id) in typed.iter_mut().zip(ids) {
        *slot = T::__of_layout(id);
    }
}

impl<T, C> Clone for TypedGenerator<T, C> {
    fn clone(&self) -> Self {
        Self { untyped: self.untyped.clone(), mints: PhantomData }
    }
}

/// A [`Local`] handle whose IDs are of type `T`, from [`TypedGenerator::local`].
#[derive(Debug)]
pub struct TypedLocal<T, C = DefaultClock> {
    untyped: Local<C>,
    mints: PhantomData<fn() -> T>,
}

impl<T: TypedId, C: Clock> TypedLocal<T, C> {
    /// As [`Local::try_next_id`].
    #[inline]
    pub fn try_next_id(&mut self) -> Result<T, MintError> {
        self.untyped.try_next_id().map(T::__of_layout)
    }

    /// As [`Local::next_id`].
    #[cfg(feature = "std")]
    #[inline]
    pub fn next_id(&mut self) -> Result<T, MintError> {
        self.untyped.next_id().map(T::__of_layout)
    }

    /// As [`Local::next_id_async`].
    #[cfg(feature = "tokio")]
    pub async fn next_id_async(&mut self) -> Result<T, MintError> {
        self.untyped.next_id_async().await.map(T::__of_layout)
    }
}
