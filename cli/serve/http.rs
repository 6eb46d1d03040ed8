//! How every connection speaks HTTP.

use hyper::server::conn::http1;

use super::limits;

pub fn settings() -> http1::Builder {
    let mut http = http1::Builder::new();
    http.max_buf_size(limits::REQUEST_BYTES).max_header_size(limits::REQUEST_BYTES);
    // A client that shuts its sending side after its request still gets the reply.
    http.half_close(true);
    // Otherwise hyper may copy a batch into a buffer of its own, which no limit covers.
    http.writev(true);
    http
}
