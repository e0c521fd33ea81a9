//! A stand-in for the comments of GitHub's API, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

pub(crate) const REPOSITORY: &str = "owner/app";
/// The token that may write.
pub(crate) const TOKEN: &str = "may-write";
pub(crate) const PULL_REQUEST: usize = 7;

#[derive(Default)]
pub(crate) struct State {
    /// A comment's id is its index.
    pub(crate) comments: Vec<Value>,
    /// The method of each request.
    pub(crate) requests: Vec<String>,
    /// The status for the next request that writes. It is carried out all the same.
    pub(crate) next_failure: Option<u16>,
}

impl State {
    /// Adds a comment by a `User` or a `Bot`.
    pub(crate) fn add(&mut self, author: &str, body: &str) {
        let id = self.comments.len();
        (self.comments).push(json!({"id": id, "user": {"type": author}, "body": body}));
    }

    fn answer(&mut self, method: &str, path: &str, may_write: bool, body: &[u8]) -> Option<Value> {
        self.requests.push(method.to_owned());
        let path = path.strip_prefix(&format!("/repos/{REPOSITORY}/issues/"))?;
        let list = format!("{PULL_REQUEST}/comments");
        if method == "GET" {
            let page = path.strip_prefix(&format!("{list}?per_page=100&page="))?;
            let page = self
                .comments
                .chunks(100)
                .nth(page.parse::<usize>().ok()? - 1);
            return Some(json!(page.unwrap_or_default()));
        }
        let sent: Value = serde_json::from_slice(body).ok().filter(|_| may_write)?;
        match (method, path.strip_prefix("comments/")) {
            ("POST", None) if path == list => self.add("Bot", sent["body"].as_str()?),
            ("PATCH", Some(id)) => {
                self.comments[id.parse::<usize>().ok()?]["body"] = sent["body"].clone()
            }
            _ => return None,
        }
        Some(json!({}))
    }
}

pub(crate) struct GitHub {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        thread::spawn(move || (listener.incoming()).for_each(|it| serve(&it.unwrap(), &shared)));
        Self { url, state }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("Content-Length: ").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();

    let request = Vec::from_iter(head[0].split(' '));
    let may_write = header("Authorization: Bearer ") == Some(TOKEN);
    let mut state = state.lock().unwrap();
    let answer = state.answer(request[0], request[1], may_write, &body);
    let (status, text) = answer.map_or((403, String::new()), |json| (200, json.to_string()));
    let failure = state.next_failure.take_if(|_| request[0] != "GET");
    let status = failure.unwrap_or(status);
    let length = text.len();
    write!(
        stream,
        "HTTP/1.1 {status} \r\nContent-Length: {length}\r\n\r\n{text}"
    )
    .unwrap();
}
