//! The socket under a client that does not open its own.

use std::{io, path::Path, sync::Arc};

use rustls::ClientConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;

pub(in crate::store) trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

pub(in crate::store) type Stream = Box<dyn Socket>;

pub(in crate::store) async fn tcp(host: &str, port: u16) -> io::Result<Stream> {
    let stream = tokio::net::TcpStream::connect((host, port)).await?;
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}

pub(in crate::store) async fn unix(_path: &Path) -> io::Result<Stream> {
    #[cfg(unix)]
    return Ok(Box::new(tokio::net::UnixStream::connect(_path).await?));
    #[cfg(not(unix))]
    Err(io::ErrorKind::Unsupported.into())
}

pub(in crate::store) async fn tls(to: Stream, host: &str, tls: ClientConfig) -> io::Result<Stream> {
    let name = host.to_string().try_into().map_err(io::Error::other)?;
    Ok(Box::new(TlsConnector::from(Arc::new(tls)).connect(name, to).await?))
}
