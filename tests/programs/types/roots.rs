//! Holds blocks in Rust's variables of every kind, and takes the checkpoint "held". Each block has a
//! size of its own, by which a test finds it.

#[path = "../../../examples/wiki/heapsake.rs"]
#[allow(dead_code)]
mod heapsake;

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::{mpsc, Mutex, OnceLock};

struct Registry {
    hits: u64,
    names: Vec<u16>,
}

struct Job {
    id: u64,
    input: Box<[u64; 134]>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    hits: 0,
    names: Vec::new(),
});
static SETTINGS: OnceLock<Vec<u32>> = OnceLock::new();

thread_local! {
    // It is initialized lazily on purpose.
    #[allow(clippy::missing_const_for_thread_local)]
    static SCRATCH: RefCell<Vec<u64>> = RefCell::new(Vec::new());
}

#[inline(never)]
fn remember() {
    static MEMO: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    *black_box(&MEMO).lock().unwrap() = vec![1; 262];
}

#[inline(never)]
fn work(started: mpsc::Sender<()>) {
    let pending = vec![1i64; 135];
    black_box(&pending);
    started.send(()).unwrap();
    while black_box(true) {
        std::thread::park();
    }
    black_box(&pending);
}

fn main() {
    let (started, wait) = mpsc::channel();
    std::thread::spawn(move || work(started));
    wait.recv().unwrap();

    let mut registry = black_box(&REGISTRY).lock().unwrap();
    registry.hits += 1;
    registry.names = vec![1; 516];
    drop(registry);
    black_box(&SETTINGS).get_or_init(|| vec![1; 260]);
    remember();
    SCRATCH.with(|scratch| *black_box(scratch).borrow_mut() = vec![1; 132]);
    let title = "x".repeat(1064);
    let job = Job {
        id: 1,
        input: Box::new([1; 134]),
    };
    black_box((&title, &job));
    heapsake::checkpoint("held");
    black_box((&title, job.id, &job.input));
}
