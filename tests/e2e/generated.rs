//! `diff` beside the real controllers, on generated edits. `docs/development.md` says how to run them all.

mod control_plane;
mod edit;
mod fields;
mod files;
mod report;
mod running;
mod schema;
mod structure;
mod topology;
mod values;
mod verdict;
mod workers;

use std::sync::{Arc, Mutex};

use serde_json::Value;

use edit::{Edit, Way};
use report::{Judged, Results};
use running::{Running, with_the_time};
use verdict::Grade;

use crate::lab::{Lab, TESTED};

on_each_capi!(diff_misses_nothing);

/// An edit mostly waits, since the controllers of v1.14 look at an object once a second at most.
const CLUSTERS_AT_ONCE: usize = 16;
/// Old MachineSets and templates pile up in a Cluster, and slow its reconciles.
const EDITS_FOR_A_CLUSTER: usize = 30;

fn diff_misses_nothing(capi: &'static str) {
    let seed = std::env::var("CLASSNET_SEED").map_or(1, |seed| seed.parse().unwrap());
    let choice = std::env::var("CLASSNET_EDITS").unwrap_or_default();
    let results = Results::new(capi, seed);
    if choice == "saved" {
        assert_eq!(results.print(&mut results.saved()), 0, "misses");
        return;
    }

    let lab = Lab::for_many_edits("generated", capi);
    let (mut edits, fields) = edit::generate(&lab, seed);
    let (sample, least) = if capi == TESTED[0] {
        (15, 100)
    } else {
        (40, 300)
    };
    println!(
        "v{capi} has {} edits of {} fields",
        edits.len(),
        fields.len()
    );
    match choice.as_str() {
        "all" => results.clear(),
        "" => edits.truncate(sample),
        _ if let Some(count) = choice.strip_prefix("sample:") => {
            edits.truncate(count.parse().unwrap())
        }
        _ => edits.retain(|edit| choice.split(',').any(|part| is_chosen(edit, part))),
    }
    assert!(!edits.is_empty(), "no edit is {choice}");

    let (mut judged, failures) = judge_all(&lab, edits, &results);
    let misses = results.print(&mut judged);
    assert!(failures.is_empty(), "not judged:\n{}", failures.join("\n"));
    if choice == "all" {
        assert!(judged.len() >= least);
        for field in fields {
            let is_covered = judged.iter().any(|one| one.name == field);
            assert!(is_covered, "no edit of {field} was judged");
        }
    }
    assert_eq!(misses, 0, "misses");
}

/// By its number, or by a part of its name.
fn is_chosen(edit: &Edit, choice: &str) -> bool {
    match choice.parse::<usize>() {
        Ok(number) => edit.number == number,
        Err(_) => edit.name.contains(choice),
    }
}

/// The edits that got a verdict, and why the others got none.
fn judge_all(lab: &Arc<Lab>, edits: Vec<Edit>, results: &Results) -> (Vec<Judged>, Vec<String>) {
    // With few edits, fewer Clusters are used more often.
    let threads = edits.len().div_ceil(5).min(CLUSTERS_AT_ONCE);
    let queue = Mutex::new(edits);
    let (judged, failures) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let work = || {
        let mut judge = Judge {
            lab,
            results,
            spare: None,
        };
        while let Some(edit) = next(&queue, judge.spare.as_ref()) {
            match judge.judge(&edit) {
                Ok(one) => judged.lock().unwrap().push(one),
                Err(why) => {
                    let failure = format!("{} {}: {why:.1500}", edit.number, edit.name);
                    failures.lock().unwrap().push(failure);
                }
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(work);
        }
    });
    (judged.into_inner().unwrap(), failures.into_inner().unwrap())
}

/// At best an edit that begins where the spare Cluster is, then one that can use it, or else the first.
fn next(queue: &Mutex<Vec<Edit>>, spare: Option<&Spare>) -> Option<Edit> {
    let mut queue = queue.lock().unwrap();
    let mut index = None;
    if let Some(spare) = spare {
        let follows = |edit: &Edit| edit.ways[0].old == spare.files && spare.fits(edit);
        index = queue.iter().position(follows);
        index = index.or_else(|| queue.iter().position(|edit| spare.fits(edit)));
    }
    (!queue.is_empty()).then(|| queue.remove(index.unwrap_or(0)))
}

/// A Cluster that an earlier edit has left.
struct Spare {
    running: Running,
    /// What it runs.
    files: Vec<Value>,
    uses: usize,
}

impl Spare {
    fn fits(&self, edit: &Edit) -> bool {
        self.running.shape == edit.shape && !edit.is_alone() && self.uses < EDITS_FOR_A_CLUSTER
    }
}

struct Judge<'a> {
    lab: &'a Arc<Lab>,
    results: &'a Results,
    spare: Option<Spare>,
}

impl Judge<'_> {
    fn judge(&mut self, edit: &Edit) -> Result<Judged, String> {
        // `diff` knows nothing of a Cluster's past, so only one that has none can prove it wrong.
        match self.on_the_spare(edit) {
            Some(judged) if judged.grade() == Grade::Right => Ok(judged),
            _ => self.on_a_new_cluster(edit),
        }
    }

    fn on_the_spare(&mut self, edit: &Edit) -> Option<Judged> {
        let mut spare = self.spare.take().filter(|spare| spare.fits(edit))?;
        let way = &edit.ways[0];
        spare.running.move_to(&way.old).ok()?;
        let judged = self.run(&mut spare.running, edit, way).ok()?;
        spare.uses += 1;
        spare.files = judged.left_running(way);
        self.spare = Some(spare);
        Some(judged)
    }

    fn on_a_new_cluster(&mut self, edit: &Edit) -> Result<Judged, String> {
        let mut obstacles = Vec::new();
        for way in &edit.ways {
            let mut running = match Running::start(self.lab, edit.shape, &way.old) {
                Ok(running) => running,
                Err(stop) => {
                    obstacles.push(format!("{}: {stop:?}", way.what));
                    continue;
                }
            };
            let judged = self.run(&mut running, edit, way)?;
            if !edit.is_alone() && self.spare.is_none() {
                self.spare = Some(Spare {
                    running,
                    files: judged.left_running(way),
                    uses: 1,
                });
            }
            return Ok(judged);
        }
        Err(format!("no Cluster runs: {}", obstacles.join("; ")))
    }

    fn run(&self, running: &mut Running, edit: &Edit, way: &Way) -> Result<Judged, String> {
        let way = Way {
            new: with_the_time(&way.new),
            ..way.clone()
        };
        let real = running.judge(&way.new)?;
        Ok(self.results.add(edit, &way, real))
    }
}
