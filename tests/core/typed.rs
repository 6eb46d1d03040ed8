//! Typed IDs. Their serde, schemars and async parts are tested with those features.

#![cfg(feature = "std")]

use std::time::{Duration, UNIX_EPOCH};

use snowmint::{Generator, Id, IdError, Layout, MintError, TypedGenerator, clock::ManualClock};

snowmint::typed_id! {
    struct OrderId: Layout::CLASSIC;
    struct BrowserId: Layout::JS_SAFE;
}

/// The expansion must not lean on names that a caller may have taken.
mod crowded {
    #![allow(dead_code, reason = "they are here only to be in the way")]

    type Result<T> = std::io::Result<T>;
    struct Option;
    struct Id;
    mod serde {}

    snowmint::typed_id! { pub struct TagId: snowmint::Layout::DISCORD; }
}

/// One second after the epoch.
const NOW: u64 = 1_767_225_601_000;

fn generator(layout: Layout) -> Generator<ManualClock> {
    let clock = ManualClock::at_unix_ms(NOW);
    Generator::builder(layout).node(7).clock(clock).isolated().build().unwrap()
}

fn orders() -> TypedGenerator<OrderId, ManualClock> {
    generator(Layout::CLASSIC).typed().unwrap()
}

#[test]
fn every_way_of_minting_draws_on_the_one_sequence() {
    let orders = orders();
    let mut minted = vec![orders.next_id().unwrap(), orders.clone().try_next_id().unwrap()];
    minted.extend(orders.try_reserve_up_to(10).unwrap());
    minted.extend([orders.local().next_id().unwrap(), orders.local().try_next_id().unwrap()]);
    minted.resize(1000, OrderId::default());
    orders.fill(&mut minted[14..]).unwrap();

    let first = (1000 << 22) + (7 << 12);
    assert!(minted.iter().map(|id| id.get()).eq(first..first + 1000));
    assert_eq!(orders.untyped().next_id().unwrap().get(), first + 1000);
    orders.untyped().close().unwrap();
    assert_eq!(orders.fill(&mut minted), Err(MintError::Closed));
}

#[test]
fn a_generator_of_another_layout_is_refused() {
    // Twitter's has the same widths, and only its epoch differs.
    let message = generator(Layout::TWITTER).typed::<OrderId>().unwrap_err().to_string();
    for part in ["OrderId", &Layout::CLASSIC.to_string(), &Layout::TWITTER.to_string()] {
        assert!(message.contains(part), "{message}");
    }
    let renamed = "time=41,shard=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z";
    assert!(generator(renamed.parse().unwrap()).typed::<OrderId>().is_ok());
}

#[test]
fn a_typed_id_has_the_forms_of_an_untyped_one() {
    let order = orders().next_id().unwrap();
    let id = Id::from(order);
    assert_eq!(format!("{order:>20} {order:?}"), format!("{id:>20} OrderId({id})"));
    assert_eq!((u64::from(order), i64::from(order)), (id.into(), id.into()));
    assert_eq!(
        (order.to_base32(), order.to_base62(), order.to_hex(), order.to_be_bytes()),
        (id.to_base32(), id.to_base62(), id.to_hex(), id.to_be_bytes())
    );
    assert_eq!(OrderId::try_from(-1_i64), Err(IdError::Negative));
    assert_eq!(size_of::<OrderId>(), 8);
}

#[test]
fn every_way_in_takes_the_layouts_bits_and_no_more() {
    let ways_in = |number: u64| {
        let id = Id::try_from(number).unwrap();
        [
            id.try_into(),
            number.try_into(),
            number.cast_signed().try_into(),
            number.to_string().parse(),
            BrowserId::from_base32(&id.to_base32()),
            BrowserId::from_base62(&id.to_base62()),
            BrowserId::from_hex(&id.to_hex()),
            BrowserId::from_be_bytes(number.to_be_bytes()),
        ]
    };
    assert_eq!(ways_in((1 << 53) - 1), [Ok(BrowserId::MAX); 8]);
    for refused in ways_in(1 << 53) {
        assert!(matches!(refused, Err(IdError::TooWide { bits: 53, .. })), "{refused:?}");
    }
    assert_eq!(Id::from(crowded::TagId::MAX), Id::MAX);
}

#[test]
fn a_typed_id_knows_its_time() {
    let order = orders().next_id().unwrap();
    let now = UNIX_EPOCH + Duration::from_millis(NOW);
    assert_eq!((order.time(), order.parts().node()), (now, 7));

    let tick = OrderId::bounds(now..=now).unwrap();
    assert_eq!((tick.start().get(), tick.end().get()), (1000 << 22, (1001 << 22) - 1));
    assert_eq!(OrderId::bounds_unix_ms(NOW..NOW + 1), Some(tick));
}

/// What a program may have written beside a type that has no options. None of it may collide with
/// what the macro or `TypedId` provides.
mod users_own {
    use snowmint::{Id, IdError, Layout, TypedId};

    snowmint::typed_id! { struct OrderId: Layout::CLASSIC; }

    impl OrderId {
        const PREFIX: &str = "order";
    }

    trait Named {
        const PREFIX: &str;
    }

    impl Named for OrderId {
        const PREFIX: &str = "named";
    }

    fn label<T: TypedId + Named>(id: T) -> String {
        format!("{}-{}-{}", T::PREFIX, T::LAYOUT.node_count(), id.into())
    }

    /// It has only what the first release's trait asked for: not even `Debug` or `Display`.
    #[derive(Clone, Copy)]
    struct ByHand(Id);

    impl TypedId for ByHand {
        const LAYOUT: Layout = Layout::CLASSIC;

        fn __of_layout(id: Id) -> Self {
            Self(id)
        }
    }

    impl From<ByHand> for Id {
        fn from(id: ByHand) -> Self {
            id.0
        }
    }

    impl TryFrom<Id> for ByHand {
        type Error = IdError;

        fn try_from(id: Id) -> Result<Self, IdError> {
            Ok(Self(id))
        }
    }

    #[test]
    fn names_bounds_and_impls_keep_their_meaning() {
        let order: OrderId = "7".parse().unwrap();
        assert_eq!(format!("{} {order} {}", OrderId::PREFIX, label(order)), "order 7 named-1024-7");
        let by_hand = super::generator(Layout::CLASSIC).typed::<ByHand>().unwrap();
        assert_eq!(by_hand.next_id().unwrap().0.get(), (1000 << 22) + (7 << 12));
    }
}
