//! Under any layout, settings, clock and calls, IDs are unique, in the promised order, on the
//! right node and true to the clock, and nothing panics. No input makes it sleep.

#![no_main]

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use snowmint::{Block, Generator, Id, Layout, MintError, Rollback, clock::Clock};
use snowmint_fuzz::{AnyLayout, bits_of};

#[derive(Arbitrary, Debug)]
struct Input {
    layout: AnyLayout,
    node: u64,
    policy: Policy,
    lead: Span,
    spread: bool,
    above: Option<u64>,
    start_after_epoch: Span,
    calls: Vec<Call>,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Policy {
    Continue,
    Wait(Span),
    Fail,
    Spare,
}

/// A length of time, likely to be near one that matters.
#[derive(Arbitrary, Clone, Copy, Debug)]
enum Span {
    Ms(u8),
    Ticks(u8),
    Any(u64),
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Move {
    Forward(Span),
    Back(Span),
    AfterEpoch(Span),
    BeforeExpiry(Span),
    To(u64),
}

#[derive(Arbitrary, Debug)]
enum Call {
    Single {
        patient: bool,
    },
    Block(u8),
    WholeTick,
    Fill(u8),
    Handle {
        second: bool,
        patient: bool,
        count: u8,
    },
    Move(Move),
    /// Moves the clock between two readings, which can be within one call.
    MoveAfterReading(Move),
    Health,
    Close,
}

impl Span {
    fn ms(self, layout: &Layout) -> u64 {
        match self {
            Self::Ms(ms) => ms.into(),
            Self::Ticks(ticks) => u64::from(ticks) * layout.tick_ms(),
            Self::Any(ms) => ms,
        }
    }
}

struct Script {
    layout: Layout,
    now: u64,
    pending: VecDeque<Move>,
    /// Those of the current call.
    readings: Vec<u64>,
}

impl Script {
    fn apply(&mut self, step: Move) {
        let layout = &self.layout;
        self.now = match step {
            Move::Forward(span) => self.now.saturating_add(span.ms(layout)),
            Move::Back(span) => self.now.saturating_sub(span.ms(layout)),
            Move::AfterEpoch(span) => layout.epoch_unix_ms().saturating_add(span.ms(layout)),
            Move::BeforeExpiry(span) => layout.expiry_unix_ms().saturating_sub(span.ms(layout)),
            Move::To(unix_ms) => unix_ms,
        };
    }
}

#[derive(Clone)]
struct ScriptedClock(Arc<Mutex<Script>>);

impl ScriptedClock {
    fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap()
    }
}

impl Clock for ScriptedClock {
    fn unix_ms(&self) -> u64 {
        let mut script = self.script();
        let now = script.now;
        script.readings.push(now);
        if let Some(step) = script.pending.pop_front() {
            script.apply(step);
        }
        now
    }
}

/// The last spare value and ID of a series that must rise. Only a new spare value excuses a fall.
type Series = Option<(u64, Id)>;

struct Checker {
    layout: Layout,
    node: u64,
    rollback: Rollback,
    lead_ms: u64,
    above: Option<Id>,
    clock: ScriptedClock,
    closed: bool,
    /// The time, spare value, first sequence and length of each run of IDs handed out.
    runs: Vec<(u64, u64, u64, u64)>,
}

impl Checker {
    fn new(input: &Input) -> Option<Self> {
        let layout = input.layout.build()?;
        let (epoch, tick_ms) = (layout.epoch_unix_ms(), layout.tick_ms());
        let id_count = layout.bounds_unix_ms(..)?.end().get() + 1;
        let above = input.above.map(|bits| Id::try_from(bits % id_count).unwrap());
        let lead_ms = input.lead.ms(&layout);
        let mut now =
            epoch + input.start_after_epoch.ms(&layout) % (layout.expiry_unix_ms() - epoch);
        // `build` would sleep out the rest of the tick that it starts above.
        let floor = above.map_or(epoch, |id| layout.decode(id).unwrap().unix_ms());
        if (floor..floor + tick_ms).contains(&now.saturating_add(lead_ms)) {
            now += tick_ms;
        }
        let script = Script { layout, now, pending: VecDeque::new(), readings: Vec::new() };
        Some(Self {
            layout,
            node: input.node % layout.node_count(),
            rollback: match input.policy {
                Policy::Continue => Rollback::Continue,
                Policy::Wait(limit) => Rollback::Wait(Duration::from_millis(limit.ms(&layout))),
                Policy::Fail => Rollback::Fail,
                Policy::Spare => Rollback::Spare,
            },
            lead_ms,
            above,
            clock: ScriptedClock(Arc::new(Mutex::new(script))),
            closed: false,
            runs: Vec::new(),
        })
    }

    fn build(&self, spread: bool) -> Option<Generator<ScriptedClock>> {
        let builder = Generator::builder(self.layout)
            .node(self.node)
            .clock(self.clock.clone())
            .rollback(self.rollback)
            .max_lead(Duration::from_millis(self.lead_ms))
            .spread(spread)
            .max_wait(Duration::ZERO)
            .claim_timeout(Duration::ZERO)
            .isolated();
        let builder = self.above.into_iter().fold(builder, |builder, id| builder.above(id));
        builder.build().map_err(|error| error.to_string()).ok()
    }

    fn may_run_ahead(&self) -> bool {
        matches!(self.rollback, Rollback::Continue | Rollback::Spare)
    }

    fn single(&mut self, outcome: Result<Id, MintError>, series: &mut Series) {
        match outcome {
            Ok(id) => self.minted(id, 1, series),
            Err(error) => self.refused(error),
        }
    }

    fn block(&mut self, outcome: Result<Block, MintError>, max: usize) {
        let mut block = match outcome {
            Ok(block) => block,
            Err(error) => return self.refused(error),
        };
        assert!((max.min(1)..=max).contains(&block.len()));
        let mut series = None;
        // A whole tick can be too long to read, so the fifth ID stands for all that are left.
        for index in 0..block.len().min(5) {
            let len = if index == 4 { block.len() } else { 1 };
            self.minted(block.next().unwrap(), len as u64, &mut series);
        }
    }

    fn minted(&mut self, id: Id, len: u64, series: &mut Series) {
        let parts = self.layout.decode(id).unwrap();
        assert!(!self.closed && Some(id) > self.above && id != Id::default());
        assert_eq!(parts.node(), self.node);
        assert!(parts.spare() == 0 || self.rollback == Rollback::Spare);
        assert!(parts.sequence() + len <= 1 << bits_of(&self.layout, "sequence"));
        assert!(series.replace((parts.spare(), id)) < *series, "out of order");

        let (start, script) = (parts.unix_ms(), self.clock.script());
        let readings = || script.readings.iter();
        assert!(readings().any(|now| *now < start + self.layout.tick_ms()), "behind the clock");
        let within_lead = readings().any(|now| start <= now.saturating_add(self.lead_ms));
        assert!(within_lead || self.may_run_ahead(), "ahead of the clock");
        self.runs.push((start, parts.spare(), parts.sequence(), len));
    }

    fn refused(&self, error: MintError) {
        assert_eq!(error == MintError::Closed, self.closed, "{error}");
        match error {
            MintError::ClockBehind { .. } => assert!(!self.may_run_ahead()),
            MintError::TickFull { .. } | MintError::Expired { .. } | MintError::Closed => {}
            _ => panic!("{error}"),
        }
    }

    fn check_uniqueness(mut self) {
        self.runs.sort_unstable();
        for pair in self.runs.windows(2) {
            let ((time, spare, first, len), next) = (pair[0], pair[1]);
            assert!((time, spare, first + len) <= (next.0, next.1, next.2), "repeated: {pair:?}");
        }
    }
}

fuzz_target!(|input: Input| {
    let Some(mut checker) = Checker::new(&input) else { return };
    let Some(ids) = checker.build(input.spread) else { return };
    let clock = checker.clock.clone();
    let mut singles = None;
    let mut handles = [(ids.local(), None), (ids.clone().local(), None)];
    for call in input.calls {
        clock.script().readings.clear();
        match call {
            Call::Single { patient: true } => checker.single(ids.next_id(), &mut singles),
            Call::Single { patient: false } => checker.single(ids.try_next_id(), &mut singles),
            Call::Block(max) => checker.block(ids.try_reserve_up_to(max.into()), max.into()),
            Call::WholeTick => checker.block(ids.try_reserve_up_to(usize::MAX), usize::MAX),
            Call::Fill(len) => {
                let mut buffer = vec![Id::default(); usize::from(len % 32)];
                if let Err(error) = ids.fill(&mut buffer) {
                    checker.refused(error);
                    buffer.retain(|id| *id != Id::default());
                }
                let mut series = None;
                buffer.into_iter().for_each(|id| checker.minted(id, 1, &mut series));
            }
            Call::Handle { second, patient, count } => {
                let (handle, series) = &mut handles[usize::from(second)];
                for _ in 0..=count % 32 {
                    clock.script().readings.clear();
                    let outcome = if patient { handle.next_id() } else { handle.try_next_id() };
                    checker.single(outcome, series);
                }
            }
            Call::Move(step) => clock.script().apply(step),
            Call::MoveAfterReading(step) => clock.script().pending.push_back(step),
            Call::Health => assert_eq!(ids.health().node(), checker.node),
            Call::Close => {
                ids.close().unwrap();
                checker.closed = true;
            }
        }
    }
    checker.check_uniqueness();
});
