//! The options that follow a type's layout in [`typed_id!`](crate::typed_id).

/// Reads a type's options one at a time, and then writes the impls that depend on them.
///
/// The first list holds the prefix, once one has been read. The second holds the macros that write
/// the serde, schemars and sqlx impls; `without` replaces one by a macro that writes nothing.
#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_options {
    ($name:ident [$($prefix:literal)?] [$($default:ident)*]) => {
        impl $crate::TypedId for $name {
            const LAYOUT: $crate::Layout = $name::LAYOUT;
            $(
                const __PREFIX: ::core::option::Option<$crate::__private::Prefix> =
                    ::core::option::Option::Some($crate::__private::Prefix::new($prefix));
            )?

            #[inline]
            fn __of_layout(id: $crate::Id) -> Self {
                Self(id)
            }
        }

        $(
            // Reports a bad prefix even if nothing uses the type yet.
            const _: $crate::__private::Prefix = $crate::__private::Prefix::new($prefix);

            impl $name {
                /// What the text of every ID of this type starts with, before the underscore.
                pub const PREFIX: &'static str = $prefix;
            }
        )?

        $($crate::__private::$default!($name);)*
    };

    ($name:ident [] $defaults:tt prefix = $prefix:literal $($rest:tt)*) => {
        $crate::__snowmint_options!($name [$prefix] $defaults $($rest)*);
    };

    ($name:ident $prefix:tt $defaults:tt with = [$($other:ident),* $(,)?] $($rest:tt)*) => {
        $($crate::__snowmint_with!($name $other);)*
        $crate::__snowmint_options!($name $prefix $defaults $($rest)*);
    };

    ($name:ident $prefix:tt $defaults:tt without = [] $($rest:tt)*) => {
        $crate::__snowmint_options!($name $prefix $defaults $($rest)*);
    };
    ($name:ident $prefix:tt [$_:tt $b:tt $c:tt] without = [serde $(, $($more:tt)*)?] $($rest:tt)*) => {
        $crate::__snowmint_options!($name $prefix [nothing $b $c] without = [$($($more)*)?] $($rest)*);
    };
    ($name:ident $prefix:tt [$a:tt $_:tt $c:tt] without = [schemars $(, $($more:tt)*)?] $($rest:tt)*) => {
        $crate::__snowmint_options!($name $prefix [$a nothing $c] without = [$($($more)*)?] $($rest)*);
    };
    ($name:ident $prefix:tt [$a:tt $b:tt $_:tt] without = [sqlx $(, $($more:tt)*)?] $($rest:tt)*) => {
        $crate::__snowmint_options!($name $prefix [$a $b nothing] without = [$($($more)*)?] $($rest)*);
    };

    ($name:ident $prefix:tt $defaults:tt $option:ident = $value:tt $($rest:tt)*) => {
        ::core::compile_error!(::core::concat!(
            ::core::stringify!($name), " cannot take `", ::core::stringify!($option = $value),
            "`; the options are one `prefix = \"text\"`, ",
            "`with = [diesel, postgres_types, sea_orm, utoipa]` and `without = [schemars, serde, sqlx]`"
        ));
        // The type is still completed, so that this is the only error.
        $crate::__snowmint_options!($name $prefix $defaults $($rest)*);
    };
}

/// Writes the impls for one crate of `with = [...]`.
#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_with {
    ($name:ident diesel) => {
        $crate::__private::impl_diesel!($name "diesel");
    };
    ($name:ident postgres_types) => {
        $crate::__private::impl_postgres_types!($name "postgres-types");
    };
    ($name:ident sea_orm) => {
        $crate::__private::impl_sea_orm!($name "sea-orm");
    };
    ($name:ident utoipa) => {
        $crate::__private::impl_utoipa!($name "utoipa");
    };
    ($name:ident $other:ident) => {
        ::core::compile_error!(::core::concat!(
            "`with` takes diesel, postgres_types, sea_orm and utoipa, not ",
            ::core::stringify!($other),
            "; a type gets the serde, schemars and sqlx traits from snowmint's features alone"
        ));
    };
}

/// Stands in for the macro of a crate that a type asks for, when that crate's feature is off.
#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_feature_is_off {
    ($name:ident $feature:literal) => {
        ::core::compile_error!(::core::concat!(
            ::core::stringify!($name),
            " needs snowmint's feature \"",
            $feature,
            "\"; turn it on in Cargo.toml"
        ));
    };
}
