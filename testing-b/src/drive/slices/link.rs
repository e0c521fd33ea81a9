//! A worker's pipes to `cargo testb`.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Mutex;

use testing_b_protocol::{Reply, Request, VERSION};

use crate::go::ramp::MAX_N;
use crate::run::pools::MAX_THREADS;
use crate::{lock, platform};

pub(crate) struct Link {
    requests: Mutex<BufReader<Box<dyn Read + Send>>>,
    replies: Mutex<BufWriter<Box<dyn Write + Send>>>,
}

impl Link {
    /// Takes over the standard streams, and says hello.
    pub(crate) fn open() -> io::Result<Self> {
        platform::link_seeded_random();
        // A benchmark that hangs would never see its pipe close.
        platform::end_with_parent()?;
        let (requests, replies) = platform::take_standard_streams()?;
        let link = Self {
            requests: Mutex::new(BufReader::new(requests)),
            replies: Mutex::new(BufWriter::new(replies)),
        };
        link.send(Reply::Hello(VERSION));
        Ok(link)
    }

    /// Ignores a failure. If nobody listens any more, the next [`receive`](Self::receive) says stop.
    pub(crate) fn send(&self, reply: Reply) {
        let mut replies = lock(&self.replies);
        let _ = write!(replies, "{reply}").and_then(|()| replies.flush());
    }

    pub(crate) fn receive(&self) -> Request {
        let mut line = String::new();
        let _ = lock(&self.requests).read_line(&mut line);
        request_in(&line)
    }
}

/// A closed pipe, or a line that is no request that can be met, means stop.
fn request_in(line: &str) -> Request {
    let can_be_met = |request: &Request| match request {
        Request::Bench(target) => (1..=MAX_THREADS).contains(&target.cpu),
        Request::Run(n) => (1..=MAX_N).contains(n),
        Request::List | Request::Next | Request::Stop => true,
    };
    (Request::parse(line).filter(can_be_met)).unwrap_or(Request::Stop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_out_of_range_are_refused() {
        assert_eq!(request_in("run 7\r\n"), Request::Run(7));
        for line in ["run 0", "run 1000000001", "bench A 0 0", "bench A 1 256"] {
            assert_eq!(request_in(line), Request::Stop, "{line}");
        }
    }
}
