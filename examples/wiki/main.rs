//! A wiki's back end, which serves a day of made-up requests. It has four faults for heapsake to
//! find: its cache has no bound, a session that logs out is never freed, a callback keeps each
//! uploaded image, and its backup is built in memory.
//!
//!     rustc --edition 2021 -g -O examples/wiki/main.rs -o wiki
//!     heapsake explain -- ./wiki [REQUESTS]

mod audit;
mod heapsake;
mod http;
mod session;
mod store;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use audit::{Audit, Event};
use http::{Body, Handler, Method, Request, Response};
use session::Sessions;
use store::Store;

const ARTICLES: usize = 300;
const IMAGE_BYTES: usize = 64 * 1024;
const TOPICS: [&str; 6] = ["rivers", "bridges", "owls", "glass", "tides", "maps"];

/// Searches the articles, and remembers every answer.
struct Search {
    store: Arc<Mutex<Store>>,
    cache: HashMap<String, Arc<Response>>,
}

impl Handler for Search {
    fn handle(&mut self, request: &Request) -> Arc<Response> {
        // The key is the whole target, with its tracking parameter, so it hardly ever repeats.
        if let Some(response) = self.cache.get(&request.target) {
            return Arc::clone(response);
        }
        let word = request.parameter("q").unwrap_or_default();
        let hits = self.store.lock().unwrap().search(word, 8);
        let response = Arc::new(Response::ok(Body::Hits(hits)));
        let key = request.target.clone();
        self.cache.insert(key, Arc::clone(&response));
        response
    }
}

struct Server {
    routes: Vec<(&'static str, Box<dyn Handler>)>,
    sessions: Sessions,
    audit: Audit,
    quota_hooks: Vec<Box<dyn Fn() -> usize>>,
}

impl Server {
    fn new(store: &Arc<Mutex<Store>>) -> Self {
        let mut server = Server {
            routes: Vec::new(),
            sessions: Sessions::default(),
            audit: Audit::start(Arc::clone(store)),
            quota_hooks: Vec::new(),
        };
        let search = Search {
            store: Arc::clone(store),
            cache: HashMap::new(),
        };
        server.route("/search", search);

        let store = Arc::clone(store);
        server.route("/wiki/", move |request: &Request| {
            match store.lock().unwrap().article(request.last_segment()) {
                Some(article) => Response::ok(Body::Html(article.render())),
                None => Response::not_found(),
            }
        });

        let banner = format!("wiki, with {ARTICLES} articles");
        server.route("/about", move |_: &Request| {
            Response::ok(Body::Html(banner.clone()))
        });
        server
    }

    fn route(&mut self, prefix: &'static str, handler: impl Handler + 'static) {
        self.routes.push((prefix, Box::new(handler)));
    }

    fn upload(&mut self, image: Vec<u8>) {
        // The hook needs only the length, but takes the whole image with it.
        self.quota_hooks.push(Box::new(move || image.len()));
    }

    fn serve(&mut self, request: &Request) -> Arc<Response> {
        if request.method == Method::Delete {
            self.sessions.log_out(&request.user);
            return Arc::new(Response::ok(Body::Empty));
        }
        self.sessions.visit(&request.user, &request.target);
        let mut routes = self.routes.iter_mut();
        let response = match routes.find(|(prefix, _)| request.target.starts_with(prefix)) {
            Some((_, handler)) => handler.handle(request),
            None => Arc::new(Response::not_found()),
        };
        self.audit.send(match response.status {
            200 => Event::Served(request.last_segment().to_owned()),
            status => Event::Failed {
                target: request.target.clone(),
                status,
            },
        });
        response
    }
}

fn title(number: usize) -> String {
    format!("{}-{number}", TOPICS[number % TOPICS.len()])
}

fn load_articles() -> Store {
    let mut store = Store::default();
    for number in 0..ARTICLES {
        let topic = TOPICS[number % TOPICS.len()];
        let text = format!("Note {number} on {topic} and their history. ").repeat(12);
        store.add(&title(number), text);
    }
    store
}

/// Each user makes ten requests, of which the last logs out.
fn nth_request(number: usize) -> Request {
    let topic = TOPICS[number % TOPICS.len()];
    let (method, target) = match number % 10 {
        0 => (Method::Get, "/about".to_owned()),
        1..=3 => (Method::Get, format!("/wiki/{}", title(number % 320))),
        4..=8 => (Method::Get, format!("/search?q={topic}&visit={number}")),
        _ => (Method::Delete, "/session".to_owned()),
    };
    Request {
        method,
        target,
        user: format!("user{}", number / 10),
    }
}

fn main() -> Result<(), std::num::ParseIntError> {
    let requests = std::env::args().nth(1).map_or(Ok(4000), |n| n.parse())?;
    let store = Arc::new(Mutex::new(load_articles()));
    let mut server = Server::new(&store);

    let mut sent = 0;
    for (name, numbers) in [("warm", 0..requests / 4), ("busy", requests / 4..requests)] {
        for number in numbers {
            sent += server.serve(&nth_request(number)).size();
            if number % 10 == 9 {
                std::thread::sleep(Duration::from_millis(2));
            }
            if number % 160 == 0 {
                server.upload(vec![b'x'; IMAGE_BYTES]);
            }
            if number == requests / 2 {
                sent += store.lock().unwrap().backup().len();
            }
        }
        server.audit.flush();
        heapsake::checkpoint(name);
    }

    let failures = server.audit.stop();
    let views = store.lock().unwrap().views();
    let stored: usize = server.quota_hooks.iter().map(|hook| hook()).sum();
    println!("{requests} requests, {sent} bytes, {views} views, {failures} failures");
    println!("{stored} bytes of images");
    Ok(())
}
