//! Sockets that limit what a client that does not read, or has gone, can cost.

use std::{
    io::{self, ErrorKind, IoSlice},
    net::SocketAddr,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpSocket, TcpStream},
    time::{self, Sleep},
};

use super::limits;

/// Left alone, the kernel would hold megabytes of replies for each client that does not read.
const SEND_BUFFER: u32 = 128 << 10;

/// Connections inherit the options that are set here.
pub fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // This lets a restart take its port at once. On Windows it would let it take another's.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_nodelay(true)?;
    socket.set_send_buffer_size(SEND_BUFFER)?;
    socket.set_recv_buffer_size(2 * limits::REQUEST_BYTES as u32)?;
    socket.bind(address)?;
    Ok(socket)
}

/// A stream that fails once a reply has been stuck for [`limits::WRITE_TIME`], or the client has
/// been done sending for [`limits::HALF_CLOSED_TIME`].
pub struct TimedStream {
    stream: TcpStream,
    /// It starts at the first write that has to wait, and ends at the flush that follows the
    /// reply's last byte. Progress does not restart it, so reading a byte now and then is of no use.
    stuck: Timer,
    half_closed: Timer,
}

#[derive(Default)]
struct Timer(Option<Pin<Box<Sleep>>>);

impl Timer {
    /// Starts the timer unless it is running. It gives an error once `limit` has passed, and wakes
    /// the task for that.
    fn check(&mut self, limit: Duration, context: &mut Context<'_>) -> io::Result<()> {
        let sleep = self.0.get_or_insert_with(|| Box::pin(time::sleep(limit)));
        if sleep.as_mut().poll(context).is_ready() {
            Err(ErrorKind::TimedOut.into())
        } else {
            Ok(())
        }
    }
}

impl TimedStream {
    pub fn new(stream: TcpStream) -> Self {
        Self { stream, stuck: Timer::default(), half_closed: Timer::default() }
    }
}

impl AsyncRead for TimedStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for TimedStream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        if written.is_ready() {
            return written;
        }
        self.stuck.check(limits::WRITE_TIME, context)?;
        Poll::Pending
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper does not read while a reply is being made, but it flushes each time that it is woken.
    /// So this is where the end of the client's input is seen.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stuck = Timer::default();
        if self.stream.poll_peek(context, &mut ReadBuf::new(&mut [0]))? == Poll::Ready(0) {
            self.half_closed.check(limits::HALF_CLOSED_TIME, context)?;
        }
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
