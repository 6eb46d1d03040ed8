//! Interleaved rounds: a slow spell of the machine then falls on both sides of a ratio.

use std::time::Duration;

use crate::support::work::Work;

const ROUNDS: usize = 21;
const ROUND: Duration = Duration::from_millis(12);

#[derive(Default)]
pub struct Rounds(Vec<Row>);

pub struct Row {
    pub name: &'static str,
    pub threads: usize,
    work: Work,
    calls: u64,
    /// IDs a second, in each round.
    rates: Vec<f64>,
}

impl Rounds {
    pub fn add(&mut self, work: Work, calls: u64) {
        self.0.push(Row { name: work.name, threads: work.threads, work, calls, rates: Vec::new() });
    }

    /// Adds work with as many calls as take about one round.
    pub fn add_flat_out(&mut self, work: Work) {
        let mut calls = 1000;
        while work.time(calls) < ROUND / 4 {
            calls *= 2;
        }
        let scale = ROUND.div_duration_f64(work.time(calls));
        self.add(work, (calls as f64 * scale) as u64);
    }

    pub fn run(&mut self) {
        for _ in 0..ROUNDS {
            for row in &mut self.0 {
                let ids = row.calls * (row.threads * row.work.ids_per_call) as u64;
                row.rates.push(ids as f64 / row.work.time(row.calls).as_secs_f64());
            }
        }
    }

    /// By number of threads, fastest first.
    pub fn rows(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by(|a, b| a.threads.cmp(&b.threads).then(b.rate().total_cmp(&a.rate())));
        rows
    }

    pub fn find(&self, name: &str, threads: usize) -> Option<&Row> {
        self.0.iter().find(|row| row.name == name && row.threads == threads)
    }
}

impl Row {
    pub fn rate(&self) -> f64 {
        median(self.rates.clone())
    }

    /// The median of the rounds' ratios.
    pub fn ratio_to(&self, rival: &Self) -> f64 {
        median(self.rates.iter().zip(&rival.rates).map(|(ours, theirs)| ours / theirs).collect())
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
