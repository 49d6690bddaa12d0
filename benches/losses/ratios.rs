//! Runs pairs of measurements under criterion, and prints their ratios.

use std::time::Duration;

use criterion::Criterion;

pub(crate) struct Ratios {
    criterion: Criterion,
    /// The case, the side, and its median nanoseconds a sample.
    results: Vec<(String, String, f64)>,
}

impl Ratios {
    pub(crate) fn new(criterion: Criterion) -> Self {
        Self { criterion, results: Vec::new() }
    }

    /// `time` says how long some number of calls on `samples` samples takes.
    pub(crate) fn measure(
        &mut self,
        case: &str,
        side: &str,
        samples: usize,
        mut time: impl FnMut(u64) -> Duration,
    ) {
        let mut nanos = Vec::new();
        self.criterion.bench_function(&format!("{case}/{side}"), |bencher| {
            bencher.iter_custom(|calls| {
                let spent = time(calls);
                nanos.push(spent.as_secs_f64() * 1e9 / (calls as f64 * samples as f64));
                spent
            });
        });
        // The earlier calls were the warm-up.
        let mut measured = nanos.split_off(nanos.len().saturating_sub(10));
        measured.sort_by(f64::total_cmp);
        if let Some(&median) = measured.get(measured.len() / 2) {
            self.results.push((case.to_owned(), side.to_owned(), median));
        }
    }

    /// Each side that follows ours in a case is a baseline for it.
    pub(crate) fn print(&self) {
        println!(
            "\n| case ({}) | ns a sample | baseline | its ns | speed-up |\n| --- | --- | --- | --- | --- |",
            punchcut::simd::Isa::current()
        );
        for pair in self.results.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let ((case, _, ours), (_, baseline, theirs)) = (&pair[0], &pair[1]);
            println!("| {case} | {ours:.2} | {baseline} | {theirs:.2} | {:.2} |", theirs / ours);
        }
    }
}
