//! A worker's pipes to `cargo testb`, and the version of the protocol that they have agreed on.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Mutex;

use super::protocol::{self, Reply, Request};
use crate::{lock, platform};

pub(crate) struct Link {
    pub(super) version: u64,
    requests: Mutex<BufReader<Box<dyn Read + Send>>>,
    replies: Mutex<Box<dyn Write + Send>>,
}

impl Link {
    /// Takes over the standard streams and says hello, given the caller's newest version.
    pub(crate) fn open(newest_version: u64) -> io::Result<Self> {
        // A benchmark that hangs would never see its pipe close.
        platform::end_with_parent()?;
        let (requests, replies) = platform::take_standard_streams()?;
        let link = Self {
            version: newest_version.min(protocol::VERSION),
            requests: Mutex::new(BufReader::new(requests)),
            replies: Mutex::new(replies),
        };
        link.send(&Reply::Hello(link.version));
        Ok(link)
    }

    /// Ignores a failure. If nobody listens any more, the next [`receive`](Self::receive) says stop.
    pub(crate) fn send(&self, reply: &Reply<'_>) {
        let mut replies = lock(&self.replies);
        let _ = (replies.write_all(reply.to_string().as_bytes())).and_then(|()| replies.flush());
    }

    /// Sends a note for the reader of the verdict, if the caller knows that reply.
    pub(crate) fn send_note(&self, text: &str) {
        if self.version >= 2 {
            self.send(&Reply::Note(text));
        }
    }

    /// A closed pipe, or a line that is no request, means stop.
    pub(crate) fn receive(&self) -> Request {
        let mut line = String::new();
        let _ = lock(&self.requests).read_line(&mut line);
        let is_known = |request: &Request| *request != Request::Next || self.version >= 2;
        Request::parse(&line)
            .filter(is_known)
            .unwrap_or(Request::Stop)
    }
}
