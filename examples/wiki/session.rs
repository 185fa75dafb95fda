//! Who is logged in, and what each has looked at.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

const HISTORY: usize = 4;

struct Session {
    history: VecDeque<String>,
    connection: Option<Rc<RefCell<Connection>>>,
}

struct Connection {
    buffer: Vec<u8>,
    // This should be a Weak. As it is, the two keep each other alive.
    session: Rc<RefCell<Session>>,
}

impl Connection {
    fn receive(&mut self, target: &str) {
        self.buffer.clear();
        self.buffer.extend_from_slice(target.as_bytes());
        let history = &mut self.session.borrow_mut().history;
        if history.len() == HISTORY {
            history.pop_front();
        }
        history.push_back(target.to_owned());
    }
}

fn log_in() -> Rc<RefCell<Session>> {
    let session = Rc::new(RefCell::new(Session {
        history: VecDeque::new(),
        connection: None,
    }));
    let connection = Rc::new(RefCell::new(Connection {
        buffer: Vec::with_capacity(1024),
        session: Rc::clone(&session),
    }));
    session.borrow_mut().connection = Some(connection);
    session
}

#[derive(Default)]
pub struct Sessions {
    by_user: HashMap<String, Rc<RefCell<Session>>>,
}

impl Sessions {
    pub fn visit(&mut self, user: &str, target: &str) {
        let session = self.by_user.entry(user.to_owned()).or_insert_with(log_in);
        let connection = session.borrow().connection.clone();
        if let Some(connection) = connection {
            connection.borrow_mut().receive(target);
        }
    }

    pub fn log_out(&mut self, user: &str) {
        self.by_user.remove(user);
    }
}
