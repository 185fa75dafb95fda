//! The articles, and an index of their words.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const REVISIONS: usize = 100;

pub struct Article {
    title: Arc<str>,
    text: String,
    views: u64,
}

impl Article {
    pub fn render(&self) -> String {
        format!("<h1>{}</h1><p>{}</p>", self.title, self.text)
    }
}

pub struct Hit {
    title: Arc<str>,
    excerpt: String,
}

impl Hit {
    pub fn size(&self) -> usize {
        self.title.len() + self.excerpt.len()
    }
}

#[derive(Default)]
pub struct Store {
    articles: BTreeMap<Arc<str>, Article>,
    titles_by_word: BTreeMap<String, BTreeSet<Arc<str>>>,
}

impl Store {
    pub fn add(&mut self, title: &str, text: String) {
        let title: Arc<str> = title.into();
        for word in text.split_whitespace() {
            let titles = self.titles_by_word.entry(word.to_lowercase()).or_default();
            titles.insert(Arc::clone(&title));
        }
        let article = Article {
            title: Arc::clone(&title),
            text,
            views: 0,
        };
        self.articles.insert(title, article);
    }

    pub fn article(&self, title: &str) -> Option<&Article> {
        self.articles.get(title)
    }

    pub fn search(&self, word: &str, limit: usize) -> Vec<Hit> {
        let titles = self.titles_by_word.get(word).into_iter().flatten();
        titles
            .take(limit)
            .map(|title| Hit {
                title: Arc::clone(title),
                excerpt: format!("{:.200}...", self.articles[title].text),
            })
            .collect()
    }

    /// Every revision of every article. Here they all have the latest text.
    pub fn backup(&self) -> String {
        let mut archive = String::new();
        for article in self.articles.values() {
            for _ in 0..REVISIONS {
                archive.push_str(&article.text);
            }
        }
        archive
    }

    pub fn count_view(&mut self, title: &str) {
        if let Some(article) = self.articles.get_mut(title) {
            article.views += 1;
        }
    }

    pub fn views(&self) -> u64 {
        self.articles.values().map(|article| article.views).sum()
    }
}
