//! The lease's exact requests and pauses. `simulation` checks what they add up to.

use super::*;
use crate::{
    clock::ManualClock,
    engine::{MintError, Rollback},
    layout::Layout,
    store::{StoreError, StoreErrorKind, protocol::Extension},
};

const NOW: u64 = 1_000_000;

const LOSS: Loss = Loss { ceiling: Tick(NOW + 30_000), greatest_term_ms: 90_000 };

/// Records each call, and gives the answer that it is set to.
struct Scripted {
    answer: StoreResult<Option<Grant>>,
    asked: Vec<(Option<Node>, GrantRequest)>,
    released: Vec<(Node, Token, Tick)>,
    pools: Vec<Range<u64>>,
    owners: Vec<Token>,
    /// What an extension that gets no grant finds.
    found: Found,
    reported: Vec<Loss>,
    reserved: Vec<Range<Node>>,
    /// The holder's clock, which each claim moves on by `claim_takes`.
    clock: ManualClock,
    claim_takes: Duration,
}

impl Session for Scripted {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        self.asked.push((None, request));
        self.pools.push(nodes.start.0..nodes.end.0);
        self.clock.set_unix_ms(request.now.0.saturating_add(millis(self.claim_takes)));
        self.answer.clone()
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        self.asked.push((Some(node), request));
        self.owners.push(owner);
        self.answer.clone().map(|grant| grant.ok_or(self.found))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        self.released.push((node, token, last));
        Ok(())
    }

    fn report_loss(&mut self, loss: Loss, _: UnixMs) -> StoreResult<()> {
        self.reported.push(loss);
        self.answer.clone().map(drop)
    }

    fn fragile_reservations(&self) -> &[Range<Node>] {
        &self.reserved
    }
}

struct Holder {
    lease: Lease,
    engine: Engine,
    clock: ManualClock,
    store: Scripted,
}

impl Holder {
    /// The epoch is 0, and the term 30 s.
    fn new(nodes: Range<u64>, tick_ms: u64, lead_ms: u64) -> Self {
        let layout =
            Layout::builder().time(30).node(4).sequence(4).tick_ms(tick_ms).epoch_unix_ms(0);
        let (lead, clock) = (Duration::from_millis(lead_ms), ManualClock::at_unix_ms(NOW));
        Self {
            lease: Lease::new(Node(nodes.start)..Node(nodes.end), Duration::from_secs(30)),
            engine: Engine::new(Rules::new(
                layout.build().unwrap().geometry,
                Rollback::Continue,
                lead,
                false,
            )),
            clock: clock.clone(),
            store: Scripted {
                answer: Ok(None),
                asked: Vec::new(),
                released: Vec::new(),
                pools: Vec::new(),
                owners: Vec::new(),
                found: Found::default(),
                reported: Vec::new(),
                reserved: Vec::new(),
                clock,
                claim_takes: Duration::ZERO,
            },
        }
    }

    /// Offers the token 0 to the first call, 1 to the second, and so on.
    fn renew(&mut self, answer: StoreResult<Option<Grant>>) -> (Renewal, Pause) {
        self.store.answer = answer;
        let token = Token(self.store.asked.len() as u64);
        self.lease.renew(&mut self.store, &self.engine, &self.clock, token)
    }

    fn until(&mut self) -> u64 {
        self.renew(Err(down()));
        self.store.asked.last().unwrap().1.until.0
    }
}

fn grant(floor: u64, ceiling: u64) -> StoreResult<Option<Grant>> {
    Ok(Some(Grant {
        node: Node(5),
        floor: Tick(floor),
        ceiling: Tick(ceiling),
        limit: None,
        greatest_term_ms: 90_000,
    }))
}

fn down() -> StoreError {
    StoreError::unavailable("down")
}

#[test]
fn a_token_is_kept_for_a_retry_whose_grant_is_never_used() {
    let (mut holder, granted) = (Holder::new(0..8, 1, 0), || grant(0, NOW + 30_000));
    let answers = [Err(down()), Ok(None), granted(), Err(down()), granted(), granted(), granted()];
    let outcomes = answers.map(|answer| (holder.renew(answer).1, holder.engine.has_grant()));
    let tokens = Vec::from_iter(holder.store.asked.iter().map(|(_, request)| request.token.0));
    assert_eq!(tokens, [0, 0, 0, 3, 3, 5, 6]);
    assert_eq!(holder.store.owners, [0, 0, 3, 5].map(Token));
    let (failed, unfinished) = ((Pause::RETRY, false), (Pause::NONE, false));
    assert_eq!(outcomes[..5], [failed, failed, unfinished, failed, unfinished]);
    assert!(outcomes[5].1);
    assert_eq!(holder.store.asked[0].1.now, UnixMs(NOW));
}

#[test]
fn a_release_after_a_lost_answer_names_both_tokens() {
    let mut holder = Holder::new(0..8, 1, 0);
    holder.renew(grant(0, NOW + 30_000));
    holder.renew(Err(down()));
    assert_eq!(holder.lease.release(&mut holder.store, Tick(7), UnixMs(NOW)), Ok(Some(Node(5))));
    assert_eq!(holder.store.released, [0, 1].map(|token| (Node(5), Token(token), Tick(7))));
}

#[test]
fn a_lease_that_has_ended_is_neither_extended_nor_released() {
    let end = NOW + 3000;
    let mut holder = Holder::new(0..8, 1, 0);
    holder.renew(capped(0, end, end));
    let release =
        |mut lease: Lease, store: &mut Scripted, now| lease.release(store, Tick(0), UnixMs(now));
    assert_eq!(release(holder.lease.clone(), &mut holder.store, end), Ok(None));
    assert_eq!(release(holder.lease.clone(), &mut holder.store, end - 1), Ok(Some(Node(5))));

    holder.clock.set_unix_ms(end);
    assert_eq!(holder.renew(Ok(None)).0, Renewal::Lost(Node(5), Cause::Expired));
    assert!(!holder.engine.has_grant());
    assert!(matches!(holder.renew(capped(end, end + 900, end + 900)).0, Renewal::Granted(_)));
    let (node, request) = holder.store.asked[1];
    assert_eq!((node, request.token, holder.store.reported.len()), (None, Token(1), 0));
    assert_eq!(request.term_ms, 30_000, "the first term proved too short");
}

#[test]
fn after_a_slow_call_it_asks_for_the_full_term_at_once() {
    let after = |claim_takes_ms, answer| {
        let mut holder = Holder::new(0..8, 1, 0);
        holder.store.claim_takes = Duration::from_millis(claim_takes_ms);
        let is_at_once = holder.renew(answer).1 == Pause::NONE;
        holder.renew(Err(down()));
        (is_at_once, holder.store.asked[1].1.term_ms)
    };
    assert_eq!(after(499, grant(0, NOW + 3000)), (false, 30_000));
    assert_eq!(after(500, grant(0, NOW + 3000)), (true, 30_000));
    assert_eq!(after(499, Err(down())), (false, 3000));
    assert_eq!(after(500, Err(down())), (false, 30_000));
}

#[test]
fn a_refused_extension_is_explained_by_the_record_that_it_found() {
    let (end, relative, stranger) = (NOW + 30_000, Some(Token(99)), Some(Token(u64::MAX)));
    let lost = |cause| Renewal::Lost(Node(5), cause);
    for (owner, floor, mark, renewal, is_forgotten) in [
        (relative, 0, end + 1, lost(Cause::Copied), false),
        (relative, 0, end, Renewal::Unfinished, true),
        (Some(Token(0)), 0, end, lost(Cause::Forgotten), true),
        (stranger, end, end + 1, lost(Cause::Expired), false),
        (stranger, end - 1, end + 1, lost(Cause::Forgotten), true),
        (None, 0, end, lost(Cause::Expired), false),
        (None, 0, end - 1, lost(Cause::Forgotten), true),
    ] {
        let mut holder = Holder::new(0..8, 1, 0);
        holder.renew(grant(0, end));
        holder.store.found = Found { owner, floor: Tick(floor), mark: Tick(mark) };
        assert_eq!(holder.renew(Ok(None)).0, renewal, "{:?}", holder.store.found);
        assert_eq!(mint(&holder).is_err(), renewal == lost(Cause::Copied));
        holder.renew(Err(down()));
        assert_eq!(holder.store.reported, Vec::from_iter(is_forgotten.then_some(LOSS)));
    }
}

#[test]
fn a_grant_that_makes_no_sense_never_gets_to_the_engine() {
    let last = (1 << 30) - 1;
    for (nodes, answer, fault) in [
        (0..5, grant(0, NOW), Some("was not asked for")),
        (0..8, grant(NOW + 1, NOW), Some("floor above its mark")),
        (0..8, grant(NOW, last + 1), Some("past the layout's last tick")),
        (5..6, grant(last, last), None),
    ] {
        let mut holder = Holder::new(nodes, 1, 0);
        let mut error = None;
        holder.renew(answer).0.update_error(&mut error);
        assert_eq!(holder.engine.has_grant(), fault.is_none(), "{error:?}");
        assert!(fault.is_none_or(|fault| error.unwrap().to_string().contains(fault)));
    }
}

#[test]
fn it_asks_for_a_term_past_the_clock_or_a_margin_past_the_word() {
    assert_eq!(Holder::new(0..8, 1, 0).until(), NOW + 3000);
    assert_eq!(Holder::new(0..8, 10, 700).until(), (NOW + 3000) / 10);
    assert_eq!(Holder::new(0..8, 5000, 0).until(), NOW / 5000 + 2);
    for (tick_ms, margin) in [(1, 250), (100, 3), (1000, 1)] {
        let mut holder = Holder::new(0..8, tick_ms, 0);
        holder.renew(grant(5 * NOW, 5 * NOW));
        assert_eq!(holder.until(), 5 * NOW + margin);
        holder.clock.set_unix_ms(u64::MAX);
        assert_eq!(holder.until(), (1 << 30) - 1);
    }
}

#[test]
fn it_renews_sooner_the_less_is_left() {
    let pause_ms = |floor, ceiling| {
        let mut holder = Holder::new(0..8, 1, 0);
        holder.renew(grant(floor, ceiling));
        let (_, pause) = holder.renew(grant(floor, ceiling));
        (millis(pause.at_least), millis(pause.at_most))
    };
    assert_eq!(pause_ms(0, NOW + 30_000), (80, 5000));
    assert_eq!(pause_ms(0, NOW + 2999), (80, 1000));
    assert_eq!(pause_ms(NOW + 29_100, NOW + 30_000), (80, 300));
    assert_eq!(pause_ms(NOW + 30_000, NOW + 30_000), (80, 80));
}

#[test]
fn the_engine_mints_to_the_ceiling_and_the_release_names_its_last_tick() {
    let mut holder = Holder::new(0..8, 1, 0);
    holder.renew(grant(0, NOW + 7));
    let mint_at = |holder: &Holder, unix_ms| {
        holder.clock.set_unix_ms(unix_ms);
        holder.engine.take(&holder.clock, 1).map(|run| run.first)
    };
    assert_eq!(mint_at(&holder, NOW + 7), Ok((NOW + 7) << 8 | 5 << 4));
    let refusal = mint_at(&holder, NOW + 8).unwrap_err();
    assert_eq!(refusal, MintError::GrantEnded { at_unix_ms: NOW + 8 });
    assert!(refusal.retry_after().is_some() && refusal.to_string().contains("00:16:40.008Z"));

    holder.lease.release(&mut holder.store, holder.engine.close(), UnixMs(NOW)).unwrap();
    assert_eq!(holder.store.released, [(Node(5), Token(0), Tick(NOW + 7))]);
    assert_eq!(mint_at(&holder, NOW + 7), Err(MintError::Closed));
}

#[test]
fn a_full_pool_names_its_nodes() {
    for (nodes, named) in
        [(3..4, "node 3 is held"), (1..3, "nodes 1..3 are held"), (0..1, "node 0 is held")]
    {
        let (Renewal::Failed(error), _) = Holder::new(nodes, 1, 0).renew(Ok(None)) else {
            panic!("a claim that found no node did not fail");
        };
        assert!(
            error.kind() == StoreErrorKind::PoolFull && error.to_string().contains(named),
            "{error}"
        );
    }
}

fn capped(floor: u64, ceiling: u64, limit: u64) -> StoreResult<Option<Grant>> {
    grant(floor, ceiling).map(|it| it.map(|it| Grant { limit: Some(Tick(limit)), ..it }))
}

fn mint(holder: &Holder) -> Result<u64, MintError> {
    holder.engine.take(&holder.clock, 1).map(|run| run.first >> 8)
}

#[test]
fn a_claim_that_leaves_less_than_the_margin_is_extended_at_once() {
    let pause = |ceiling| Holder::new(0..8, 1, 0).renew(grant(NOW + 9, ceiling)).1;
    assert_eq!(pause(NOW + 258), Pause::NONE);
    assert_eq!(pause(NOW + 259).at_least, MIN_PAUSE);
}

#[test]
fn a_lease_is_renewed_every_five_seconds_whatever_its_term() {
    let pause = |answer| {
        let mut holder = Holder::new(0..8, 1, 0);
        holder.lease.term = Duration::from_secs(600);
        holder.renew(grant(0, NOW + 3000));
        holder.renew(answer).1.at_most.as_secs()
    };
    let end = NOW + 600_000;
    assert_eq!([pause(capped(0, end, end)), pause(grant(0, end))], [5, 5]);
}

#[test]
fn a_short_lease_is_renewed_six_times_a_term() {
    let mut holder = Holder::new(0..8, 1, 0);
    holder.lease.term = Duration::from_secs(6);
    holder.renew(grant(0, NOW + 3000));
    assert_eq!(holder.renew(grant(0, NOW + 6000)).1.at_most, Duration::from_secs(1));
}

#[test]
fn after_a_loss_it_asks_for_its_own_node_before_any_other() {
    let mut holder = Holder::new(0..8, 1, 0);
    for answer in [grant(0, NOW + 30_000), Ok(None), Ok(None), grant(0, NOW + 30_000)] {
        holder.renew(answer);
    }
    assert_eq!(holder.store.pools, [0..8, 5..6, 0..8, 5..6]);
}

#[test]
fn a_forgotten_grant_serves_until_the_claim_that_reports_it() {
    let mut holder = Holder::new(0..8, 1, 0);
    holder.renew(grant(0, NOW + 30_000));
    holder.renew(Ok(None));
    assert_eq!(mint(&holder), Ok(NOW), "there is no gap before the claim");
    for reports in 1..=2 {
        holder.renew(Err(down()));
        assert_eq!(holder.store.reported, [LOSS].repeat(reports));
        assert!(mint(&holder).is_err());
    }
    assert_eq!(holder.engine.position(), Tick(NOW + 1));
}

#[test]
fn a_floor_that_is_over_a_term_out_of_reach_never_gets_to_the_engine() {
    let limit = NOW + 30_000;
    let mut holder = Holder::new(0..8, 1, 0);
    let (renewal, pause) = holder.renew(capped(limit + 30_001, limit + 30_001, limit));
    assert!(matches!(renewal, Renewal::Stalled { .. }) && pause.at_least == Duration::from_secs(1));
    assert_eq!(holder.store.released, [(Node(5), Token(0), Tick(limit + 30_001))]);
    holder.renew(capped(0, limit, limit));
    assert_eq!(mint(&holder), Ok(NOW));

    let mut holder = Holder::new(0..8, 1, 0);
    holder.renew(capped(limit + 30_000, limit + 30_000, limit));
    holder.renew(capped(limit + 30_000, limit + 30_000, 0));
    assert_eq!((holder.store.released.len(), holder.engine.position()), (0, Tick(limit + 30_000)));
}

#[test]
fn a_renewal_that_can_gain_nothing_names_the_stores_clock() {
    let mut holder = Holder::new(0..8, 1, 0);
    assert!(matches!(holder.renew(capped(0, NOW + 1000, NOW)).0, Renewal::Granted(_)));
    let (Renewal::Stalled { error, .. }, _) = holder.renew(capped(0, NOW + 1001, NOW)) else {
        panic!("the renewal passed for a success");
    };
    assert!(error.kind() == StoreErrorKind::ClockSkew && error.to_string().contains("16:41.001Z"));
    assert_eq!(mint(&holder), Ok(NOW), "the grant is still good");
}

#[test]
fn a_mark_that_a_wrong_clock_raised_is_given_back_unless_an_id_is_up_there() {
    let far = NOW + 60_001;
    for minted_ahead in [false, true] {
        let mut holder = Holder::new(0..8, 1, 0);
        assert!(matches!(holder.renew(grant(0, far - 1)).0, Renewal::Granted(_)));
        holder.clock.set_unix_ms(if minted_ahead { NOW + 30_001 } else { NOW + 30_000 });
        mint(&holder).unwrap();
        holder.clock.set_unix_ms(NOW);
        let (renewal, _) = holder.renew(grant(0, far));
        assert_eq!(renewal == Renewal::Returned(Node(5)), !minted_ahead);
        let released = (!minted_ahead).then_some((Node(5), Token(1), Tick(NOW + 30_000)));
        assert_eq!(holder.store.released, Vec::from_iter(released));
        assert_eq!(mint(&holder).is_ok(), minted_ahead);
    }
}

#[test]
fn a_claim_has_a_short_term_until_its_first_renewal_after_a_pause() {
    let mut holder = Holder::new(0..8, 1, 0);
    let answers = [grant(NOW + 2900, NOW + 3000), grant(0, NOW + 9000), grant(0, NOW + 30_000)];
    let pauses = answers.map(|answer| millis(holder.renew(answer).1.at_most));
    let terms = Vec::from_iter(holder.store.asked.iter().map(|(_, request)| request.term_ms));
    assert_eq!((pauses, terms), ([0, 1000, 5000], vec![3000, 3000, 30_000]));
    assert_eq!(holder.store.asked[2].1.until, Tick(NOW + 30_000));
}

#[test]
fn a_loss_is_reported_before_a_release_even_after_the_lease_has_ended() {
    for (owner, now) in [(None, NOW), (Some(Token(99)), NOW), (Some(Token(99)), NOW + 60_000)] {
        let (mut holder, end) = (Holder::new(0..8, 1, 0), NOW + 30_000);
        holder.renew(capped(0, end, end));
        holder.store.found = Found { owner, ..Found::default() };
        holder.renew(Ok(None));
        holder.clock.set_unix_ms(now);
        holder.renew(Err(down()));

        let error = holder.lease.release(&mut holder.store, Tick(0), UnixMs(now)).unwrap_err();
        assert!(error.to_string().contains("lost data, and could not be told so: down"), "{error}");
        (holder.store.answer, holder.store.reported) = (Ok(None), Vec::new());
        holder.lease.release(&mut holder.store, Tick(0), UnixMs(now)).unwrap();
        assert_eq!((holder.lease.knows_of_a_loss(), holder.store.reported), (false, vec![LOSS]));
    }
}

#[test]
fn a_node_that_was_seen_reserved_is_never_claimed() {
    let mut holder = Holder::new(0..16, 1, 0);
    holder.store.reserved = vec![Node(1)..Node(3), Node(9)..Node(12), Node(20)..Node(30)];
    holder.renew(grant(0, NOW + 3000));
    holder.store.reserved.clear();
    holder.renew(Ok(None));
    holder.renew(Ok(None));
    assert_eq!(holder.store.pools, [0..16, 5..6, 3..9]);
}
