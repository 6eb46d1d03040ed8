//! Writes batches of IDs, within a limit on the memory that they take together.
//!
//! A batch is whole before its first byte is sent. So a failure part-way is a 503, and a client
//! that reads slowly does not hold up the minting.

use std::{fmt::Display, ops::DerefMut, sync::Arc, time::Duration};

use axum::body::Bytes;
use memmap2::MmapMut;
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
    /// An empty reply with room for `count` IDs.
    async fn reply(&self, count: usize) -> Result<Reply, Refusal> {
        let size = count * BYTES_PER_ID + "[".len();
        if count <= limits::SMALL_BATCH {
            return Ok(Reply { room: Box::new(vec![0; size]), length: 0, _share: None });
        }
        let share = self.0.clone().acquire_many_owned(size as u32);
        let share = time::timeout(limits::MEMORY_WAIT, share).await.ok().and_then(Result::ok);
        let share = share.ok_or_else(|| no_room("too many large batches are under way"))?;
        // This comes from the OS, and goes straight back. An allocator keeps freed memory for each
        // thread, so that the more cores a host had, the more the process would hold.
        let room = MmapMut::map_anon(size).map_err(no_room)?;
        Ok(Reply { room: Box::new(room), length: 0, _share: Some(share) })
    }
}

fn no_room(cause: impl Display) -> Refusal {
    Refusal::Unavailable {
        cause: format!("{cause}; retry, or ask for at most {} IDs", limits::SMALL_BATCH),
        retry_in: Duration::ZERO,
    }
}

/// Keeps its share of the memory until the connection has sent the text or has been closed.
struct Reply {
    room: Box<dyn DerefMut<Target = [u8]> + Send>,
    /// The bytes of `room` that the text takes.
    length: usize,
    _share: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Reply {
    fn as_ref(&self) -> &[u8] {
        &self.room[..self.length]
    }
}

pub async fn mint(
    minter: &Minter,
    memory: &Memory,
    count: usize,
    form: Form,
) -> Result<Bytes, Refusal> {
    let (mut reply, mut left) = (memory.reply(count).await?, count);
    let (room, length) = (&mut **reply.room, &mut reply.length);
    let mut write = |text: &[u8]| {
        room[*length..][..text.len()].copy_from_slice(text);
        *length += text.len();
    };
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
                    write(digits);
                    write(b"\n");
                }
                Form::Json => {
                    write(if left == count { b"[\"" } else { b",\"" });
                    write(digits);
                    write(if left == 1 { b"\"]" } else { b"\"" });
                }
            }
            left -= 1;
        }
    }
    Ok(Bytes::from_owner(reply))
}
