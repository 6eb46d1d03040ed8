//! Minting that waits without blocking a tokio runtime.

use std::time::{Duration, Instant};

use tokio::{task, time};

use crate::{
    BuildError, Builder, Generator, Id, Local, MintError, clock::Clock, store::StoreError,
};

/// Tokio rounds a deadline up to a millisecond, and the OS's poll rounds up again. A shorter nap
/// on its timer would miss every other tick, so it is spent yielding to other tasks.
const TIMER_STEP: Duration = Duration::from_millis(1);

/// The IDs that a fill writes for one unit of its task's budget. Tokio makes a task yield after
/// 128 units, which is then a fraction of a millisecond even if no tick ever fills.
const IDS_PER_UNIT: usize = 1024;

impl<C: Clock> Builder<C> {
    /// As [`build`](Self::build), on tokio's pool for blocking work. If the call is cancelled, the
    /// generator is still built there, and then dropped.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use snowmint::{Generator, Layout};
    ///
    /// let ids = Generator::builder(Layout::CLASSIC).node(7).build_async().await?;
    /// ids.next_id_async().await?;
    /// ids.close_async().await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As `build`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub async fn build_async(self) -> Result<Generator<C>, BuildError> {
        off_the_runtime(|| self.build()).await?
    }
}

impl<C: Clock> Generator<C> {
    /// As [`close`](Self::close), with the wait for the store on tokio's pool for blocking work.
    ///
    /// # Errors
    ///
    /// As `close`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub async fn close_async(&self) -> Result<(), StoreError> {
        self.shared.stop_minting();
        let ids = self.clone();
        off_the_runtime(move || ids.close()).await?
    }

    /// As [`suspend`](Self::suspend), on tokio's pool for blocking work.
    ///
    /// # Errors
    ///
    /// As `suspend`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub async fn suspend_async(&self) -> Result<(), StoreError> {
        let ids = self.clone();
        off_the_runtime(move || ids.suspend()).await?
    }

    /// As [`resume`](Self::resume), on tokio's pool for blocking work.
    ///
    /// # Errors
    ///
    /// As `resume`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub async fn resume_async(&self) -> Result<(), BuildError> {
        let ids = self.clone();
        off_the_runtime(move || ids.resume()).await?
    }

    /// Mints an ID, letting other tasks run through a full tick if it must.
    ///
    /// A loop of calls yields to the runtime even if it never has to wait. A call that is
    /// cancelled uses up no ID. A wait of under a millisecond is too short for tokio's timer, so
    /// the task yields until it is over: at the layout's cap, a thread of the runtime stays busy.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// assert!(ids.next_id_async().await? < ids.next_id_async().await?);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id).
    ///
    /// # Panics
    ///
    /// If it must sleep outside a tokio runtime whose timer is enabled.
    pub async fn next_id_async(&self) -> Result<Id, MintError> {
        retrying(self, |ids| ids, |ids| ids.try_next_id()).await
    }

    /// Fills `buffer` with rising IDs, waiting as [`next_id_async`](Self::next_id_async) does.
    /// If it is cancelled, the start of the buffer may hold new IDs, and the rest is unchanged.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// let mut buffer = vec![snowmint::Id::default(); 10_000];
    /// ids.fill_async(&mut buffer).await?;
    /// assert!(buffer.is_sorted());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`fill`](Self::fill).
    pub async fn fill_async(&self, mut buffer: &mut [Id]) -> Result<(), MintError> {
        while let want @ 1.. = buffer.len().min(IDS_PER_UNIT) {
            let block = retrying(self, |ids| ids, |ids| ids.try_reserve_up_to(want)).await?;
            buffer = block.write_to(buffer);
        }
        Ok(())
    }
}

impl<C: Clock> Local<C> {
    /// Mints an ID, waiting as [`Generator::next_id_async`] does.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// let mut local = ids.local();
    /// let id = tokio::spawn(async move { local.next_id_async().await }).await??;
    /// assert_eq!(ids.layout().decode(id)?.node(), 7);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Generator::next_id`].
    pub async fn next_id_async(&mut self) -> Result<Id, MintError> {
        retrying(self, |local| local.generator(), |local| local.try_next_id()).await
    }
}

pub(crate) async fn off_the_runtime<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, StoreError> {
    task::spawn_blocking(work).await.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => StoreError::unavailable("the tokio runtime is shutting down"),
    })
}

/// Tries `attempt` for as long as the minter's generator allows. Nothing is awaited after a
/// success, so cancelling loses none.
#[inline]
async fn retrying<M, C: Clock, T>(
    mut minter: M,
    generator: impl Fn(&M) -> &Generator<C>,
    attempt: impl Fn(&mut M) -> Result<T, MintError>,
) -> Result<T, MintError> {
    task::coop::consume_budget().await;
    let mut wait_budget = None;
    loop {
        let nap = match attempt(&mut minter) {
            Ok(minted) => return Ok(minted),
            Err(refusal) => {
                wait_budget.get_or_insert_with(|| generator(&minter).wait_budget()).nap(refusal)?
            }
        };
        rest(nap).await;
    }
}

async fn rest(nap: Duration) {
    if nap > TIMER_STEP {
        return time::sleep(nap).await;
    }
    // Not tokio's `Instant`, which stands still in a test that pauses time.
    let start = Instant::now();
    task::yield_now().await;
    while start.elapsed() < nap {
        task::yield_now().await;
    }
}
