//! An HTTP client that can stop at any point of a request or a reply, as a library's cannot.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    net::{Shutdown, SocketAddr, TcpStream},
    time::Duration,
};

use snowmint::Id;

pub struct Client(BufReader<TcpStream>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Client {
    pub fn connect(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(40))).unwrap();
        Self(BufReader::new(stream))
    }

    /// Whether the connection was still open.
    pub fn write(&mut self, text: &str) -> bool {
        self.0.get_mut().write_all(text.as_bytes()).is_ok()
    }

    /// `request` is a method and a path.
    pub fn send(mut self, request: &str, headers: &[&str]) -> Self {
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        self.write(&format!("{request} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n"));
        self
    }

    /// Shuts the sending side, as `nc -N` does.
    pub fn finish_sending(self) -> Self {
        self.0.get_ref().shutdown(Shutdown::Write).unwrap();
        self
    }

    /// Leaves the body unread.
    pub fn head(&mut self) -> Reply {
        let mut lines = self.0.by_ref().lines().map(Result::unwrap);
        let status = lines.next().expect("no reply came")[9..12].parse().unwrap();
        let header = |line: String| line.split_once(": ").map(|(a, b)| (a.into(), b.into()));
        Reply { status, headers: lines.map_while(header).collect(), body: String::new() }
    }

    pub fn reply(&mut self) -> Reply {
        let head = self.head();
        let mut body = vec![0; head.length()];
        self.0.read_exact(&mut body).unwrap();
        Reply { body: String::from_utf8(body).unwrap(), ..head }
    }

    /// `None` if the service has closed the connection.
    pub fn try_reply(&mut self) -> Option<Reply> {
        self.0.fill_buf().is_ok_and(|bytes| !bytes.is_empty()).then(|| self.reply())
    }

    /// Reads until the service closes the connection, and counts the bytes.
    pub fn bytes_until_closed(&mut self) -> usize {
        self.rest().len()
    }

    /// Reads until the service closes the connection.
    pub fn rest(&mut self) -> Vec<u8> {
        let mut rest = Vec::new();
        if let Err(error) = self.0.read_to_end(&mut rest) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset);
        }
        rest
    }
}

impl Reply {
    pub fn length(&self) -> usize {
        self.headers["content-length"].parse().unwrap()
    }

    /// The IDs of a reply that has one on each line.
    #[track_caller]
    pub fn ids(&self) -> Vec<Id> {
        assert_eq!((self.status, &*self.headers["cache-control"]), (200, "no-store"), "{self:?}");
        self.body.lines().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, words: &str) {
        assert!(self.status == status && self.body.contains(words), "{self:?}");
        assert_eq!(self.headers.contains_key("retry-after"), status == 503, "{self:?}");
    }

    pub fn json(&self) -> serde_json::Value {
        assert_eq!(self.headers["content-type"], "application/json");
        serde_json::from_str(&self.body).unwrap()
    }
}

/// The usual limit of 1,024 is too low for a thousand clients beside the other tests.
#[allow(unsafe_code, reason = "std cannot change a process's limits")]
pub fn allow_many_open_files() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: each call uses only the struct that it is given.
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit), 0);
        limit.rlim_cur = limit.rlim_cur.max(4096);
        assert_eq!(libc::setrlimit(libc::RLIMIT_NOFILE, &limit), 0);
    }
}
