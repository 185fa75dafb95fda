//! A worker thread that counts views and keeps the failures, so that requests need not wait.

use std::sync::mpsc::{channel, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use crate::store::Store;

pub enum Event {
    Served(String),
    Failed { target: String, status: u16 },
    Flush(Sender<()>),
}

pub struct Audit {
    events: Sender<Event>,
    worker: JoinHandle<usize>,
}

fn work(events: Receiver<Event>, store: &Mutex<Store>) -> usize {
    let mut failures = Vec::new();
    for event in events {
        match event {
            Event::Served(title) => store.lock().unwrap().count_view(&title),
            Event::Failed { target, status } => failures.push(format!("{status} {target}")),
            Event::Flush(done) => done.send(()).expect("the caller waits"),
        }
    }
    failures.len()
}

impl Audit {
    pub fn start(store: Arc<Mutex<Store>>) -> Self {
        let (events, received) = channel();
        let worker = thread::spawn(move || work(received, &store));
        Audit { events, worker }
    }

    pub fn send(&self, event: Event) {
        self.events.send(event).expect("the worker runs");
    }

    /// Waits until the worker has dealt with every event so far.
    pub fn flush(&self) {
        let (done, waiting) = channel();
        self.send(Event::Flush(done));
        waiting.recv().expect("the worker answers");
    }

    /// Returns the number of failures.
    pub fn stop(self) -> usize {
        drop(self.events);
        self.worker.join().expect("the worker does not panic")
    }
}
