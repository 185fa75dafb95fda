//! Counts the visits to each page in a web server's log, whose lines are "CLIENT PAGE STATUS".
//! docs/guides/compare-change.md measures what a change to it costs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};

fn page_of(line: &str) -> Option<String> {
    line.split(' ').nth(1).map(str::to_owned)
}

fn count_visits(log: impl BufRead) -> io::Result<BTreeMap<String, u64>> {
    let mut visits = BTreeMap::new();
    for line in log.lines() {
        if let Some(page) = page_of(&line?) {
            *visits.entry(page).or_default() += 1;
        }
    }
    Ok(visits)
}

fn main() -> io::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("access.log".to_owned());
    let visits = count_visits(BufReader::new(File::open(path)?))?;
    let total: u64 = visits.values().sum();
    println!("{total} visits to {} pages", visits.len());
    Ok(())
}
