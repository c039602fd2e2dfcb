//! Seeded random histories, each checked against one promise.
//!
//! `CLASSNET_SEEDS=50` runs that many seeds, and `CLASSNET_SEED=17` starts at that one.

mod blocks;
mod edits;
mod faults;
mod oracle;
mod stalls;

use std::collections::BTreeMap;

/// Histories run side by side, since each spends much of its time waiting.
const AT_ONCE: usize = 3;

/// One history: its source of chance, and its steps so far, which a failure prints.
struct History {
    seed: u64,
    random: fastrand::Rng,
    steps: Vec<String>,
    tally: Tally,
}

/// How often each thing happened.
#[derive(Clone, Debug, Default)]
struct Tally(BTreeMap<String, usize>);

impl History {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    fn note(&mut self, step: impl Into<String>) {
        self.steps.push(step.into());
    }

    fn count(&mut self, what: &str) {
        self.tally.add(what, 1);
    }

    /// Counts an answer of a webhook, as `WHAT admitted` or `WHAT refused`.
    fn count_answer(&mut self, what: &str, is_allowed: bool) {
        let answer = if is_allowed { "admitted" } else { "refused" };
        self.note(format!("  {answer}"));
        self.count(&format!("{what} {answer}"));
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let (seed, steps) = (self.seed, self.steps.join("\n"));
            eprintln!("{steps}\nTo run these steps again: CLASSNET_SEED={seed} CLASSNET_SEEDS=1");
        }
    }
}

impl Tally {
    fn add(&mut self, what: &str, times: usize) {
        *self.0.entry(what.into()).or_default() += times;
    }

    /// Histories in which little happens would keep any promise.
    #[track_caller]
    fn assert_at_least(&self, what: &str, times: usize) {
        let actual = self.0.get(what).copied().unwrap_or_default();
        assert!(actual >= times, "too few of {what:?} in {self:#?}");
    }
}

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// Runs a history for each seed. There is no tally if fewer ran than by default, since that proves little.
fn run_seeds(run: fn(&mut History)) -> Option<Tally> {
    let first = variable("CLASSNET_SEED", 1);
    let seeds: Vec<_> = (first..first + variable("CLASSNET_SEEDS", AT_ONCE as u64)).collect();
    let mut total = Tally::default();
    for batch in seeds.chunks(AT_ONCE) {
        let mut threads = Vec::new();
        for &seed in batch {
            threads.push(std::thread::spawn(move || {
                let mut history = History {
                    seed,
                    random: fastrand::Rng::with_seed(seed),
                    steps: Vec::new(),
                    tally: Tally::default(),
                };
                run(&mut history);
                history.tally.clone()
            }));
        }
        let outcomes: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
        for outcome in outcomes {
            for (what, times) in outcome.expect("a history broke the promise").0 {
                total.add(&what, times);
            }
        }
    }
    println!("{total:#?}");
    (seeds.len() >= AT_ONCE).then_some(total)
}
