//! Each line with a comment allocates a block of that size, through the library.
use std::hint::black_box;

trait Fill {
    fn fill_up(&mut self);
}

impl Fill for Vec<u8> {
    #[inline(never)]
    fn fill_up(&mut self) {
        self.resize(7001, 1); // 7001 fill_up
        black_box(self);
    }
}

#[inline(never)]
fn preallocate_pool() {
    black_box(String::with_capacity(7002)); // 7002 preallocate_pool
}

fn main() {
    Vec::new().fill_up();
    preallocate_pool();
    let worker = std::thread::spawn(|| {
        black_box(vec![1u8; 7003]); // 7003 {closure
    });
    worker.join().unwrap();
}
