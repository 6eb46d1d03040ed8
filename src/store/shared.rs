//! A boxed or shared store is a store too.

use std::{boxed::Box, string::String, sync::Arc, time::Duration, vec::Vec};

use super::{
    Store, StoreError,
    protocol::{Backend, Change, Contents, Namespace, Scope, Sealed, Session},
};

macro_rules! forward {
    ($pointer:ident) => {
        impl<S: Store + ?Sized> Store for $pointer<S> {}

        impl<S: Store + ?Sized> Backend for $pointer<S> {
            fn default_term(&self, sealed: Sealed) -> Duration {
                S::default_term(self, sealed)
            }

            fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
                S::open(self, scope)
            }

            fn read_names(&self, sealed: Sealed) -> Result<Vec<String>, StoreError> {
                S::read_names(self, sealed)
            }

            fn read_namespace(&self, name: &Namespace) -> Result<Option<Contents>, StoreError> {
                S::read_namespace(self, name)
            }

            fn change_namespace(&self, name: &Namespace, to: &Change) -> Result<bool, StoreError> {
                S::change_namespace(self, name, to)
            }
        }
    };
}

forward!(Box);
forward!(Arc);
