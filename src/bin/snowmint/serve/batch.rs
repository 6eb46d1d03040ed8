//! Writes batches of IDs, within a limit on the memory that they take together.
//!
//! A batch is whole before its first byte is sent. So a failure part-way is a 503, and a client
//! that reads slowly does not hold up the minting.

use std::{sync::Arc, time::Duration};

use axum::body::Bytes;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task, time,
};

use super::{limits, minter::Minter, refusal::Refusal};

/// Nineteen digits, two quotes and a comma.
const BYTES_PER_ID: usize = 22;

#[derive(Clone, Copy)]
pub enum Form {
    Lines,
    /// IDs are strings, because JavaScript would round numbers.
    Json,
}

/// A permit stands for a byte.
pub struct Memory(Arc<Semaphore>);

impl Default for Memory {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(limits::BATCH_MEMORY)))
    }
}

impl Memory {
    async fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        let share = self.0.clone().acquire_many_owned(bytes as u32);
        let share = time::timeout(limits::MEMORY_WAIT, share).await;
        share.ok().and_then(Result::ok).ok_or_else(|| Refusal::Unavailable {
            cause: format!(
                "too many large batches are under way; retry, or ask for at most {} IDs",
                limits::SMALL_BATCH
            ),
            retry_in: Duration::ZERO,
        })
    }
}

/// Keeps its share of the memory until the connection has sent the text or has been closed.
struct Reply {
    text: Vec<u8>,
    _share: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Reply {
    fn as_ref(&self) -> &[u8] {
        &self.text
    }
}

pub async fn mint(
    minter: &Minter,
    memory: &Memory,
    count: usize,
    form: Form,
) -> Result<Bytes, Refusal> {
    let size = count * BYTES_PER_ID + "[".len();
    let share = if count > limits::SMALL_BATCH { Some(memory.take(size).await?) } else { None };
    let (mut text, mut left) = (Vec::with_capacity(size), count);
    let mut digits = itoa::Buffer::new();
    while left > 0 {
        if left < count {
            // Lets other requests run, even if no tick ever fills.
            task::yield_now().await;
        }
        for id in minter.piece(left).await? {
            let digits = digits.format(id.get()).as_bytes();
            match form {
                Form::Lines => {
                    text.extend_from_slice(digits);
                    text.push(b'\n');
                }
                Form::Json => {
                    text.extend_from_slice(if left == count { b"[\"" } else { b",\"" });
                    text.extend_from_slice(digits);
                    text.extend_from_slice(if left == 1 { b"\"]" } else { b"\"" });
                }
            }
            left -= 1;
        }
    }
    Ok(Bytes::from_owner(Reply { text, _share: share }))
}
