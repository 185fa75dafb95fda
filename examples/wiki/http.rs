//! Requests, responses, and what turns one into the other.

use std::sync::Arc;

use crate::store::Hit;

#[derive(PartialEq, Eq)]
pub enum Method {
    Get,
    Delete,
}

pub struct Request {
    pub method: Method,
    pub target: String,
    pub user: String,
}

impl Request {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let (_, query) = self.target.split_once('?')?;
        let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn last_segment(&self) -> &str {
        self.target.rsplit('/').next().unwrap_or_default()
    }
}

pub enum Body {
    Empty,
    Html(String),
    Hits(Vec<Hit>),
}

impl Body {
    fn size(&self) -> usize {
        match self {
            Body::Empty => 0,
            Body::Html(text) => text.len(),
            Body::Hits(hits) => hits.iter().map(Hit::size).sum(),
        }
    }
}

pub struct Response {
    pub status: u16,
    headers: Vec<(&'static str, String)>,
    body: Body,
}

impl Response {
    pub fn ok(body: Body) -> Self {
        Response {
            status: 200,
            headers: vec![("Content-Length", body.size().to_string())],
            body,
        }
    }

    pub fn not_found() -> Self {
        Response {
            status: 404,
            ..Response::ok(Body::Empty)
        }
    }

    /// The bytes that it takes on the wire.
    pub fn size(&self) -> usize {
        let headers = self.headers.iter().map(|(name, v)| name.len() + v.len());
        headers.sum::<usize>() + self.body.size()
    }
}

pub trait Handler {
    fn handle(&mut self, request: &Request) -> Arc<Response>;
}

impl<F: FnMut(&Request) -> Response> Handler for F {
    fn handle(&mut self, request: &Request) -> Arc<Response> {
        Arc::new(self(request))
    }
}
