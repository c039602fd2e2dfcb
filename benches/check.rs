//! `check`, `diff` and `audit` on many Clusters, beside only parsing the same YAML. `docs/performance.md` has the method.
#![allow(dead_code, reason = "it uses a part of the end-to-end lab")]

#[path = "../tests/e2e/lab/mod.rs"]
mod lab;
#[path = "../tests/support/mod.rs"]
mod support;
#[path = "../tests/e2e/tools.rs"]
mod tools;

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use lab::Lab;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::IgnoredAny;
use support::cli::{command, stream};
use support::fixtures::setup;
use support::process::peak_memory;
use support::{documents, ensure, eventually, read, shared};

const COMMANDS: [&str; 3] = ["check new", "audit new", "diff --old old --new new"];
const RUNS: usize = 5;
const NAME: &str = "cluster-number";
const PODS: &str = "192.168.0.0/16";
const RESERVED: &str = "10.8.0.0/16";

/// One class, and the text of a Cluster that is copied under many names.
struct Input {
    title: &'static str,
    class: String,
    cluster: String,
    is_list: bool,
}

/// Seconds and MiB.
#[derive(Clone, Copy)]
struct Cost(f64, f64);

fn main() {
    let mut inputs = vec![export()];
    if cfg!(has_shared) {
        inputs.insert(0, small_files());
    } else {
        eprintln!("small files are skipped: CLASSNET_SHARED is not set");
    }
    let most = std::env::var("CLASSNET_MOST").map_or(100_000, |most| most.parse().unwrap());
    println!("| Input | Clusters | Findings | Parsing alone | `check` | `audit` | `diff` |");
    println!("|---|---|---|---|---|---|---|");
    for input in &inputs {
        for count in [1000, 10_000, 100_000].into_iter().filter(|it| *it <= most) {
            input.print_rows(count);
        }
    }
}

/// Cluster API's quick start, as clusterctl would generate it.
fn small_files() -> Input {
    let source = shared().join("corpus/capi-docker-v1beta2");
    let values = format!("CLUSTER_NAME={NAME}\n{}", read(source.join("values.env")));
    let placeholder = Regex::new(r"\$\{(\w+)(?::[=-]([^}]*))?\}").unwrap();
    let value = |groups: &Captures<'_>| {
        let mut pairs = values.lines().filter_map(|line| line.split_once('='));
        let given = pairs.find(|(name, _)| *name == &groups[1]);
        given.map_or_else(|| groups[2].to_owned(), |(_, value)| value.to_owned())
    };
    let filled = |name| {
        placeholder
            .replace_all(&read(source.join(name)), value)
            .into()
    };
    Input {
        title: "Small files",
        class: filled("clusterclass-quick-start.yaml"),
        cluster: filled("cluster-template-development.yaml"),
        is_list: false,
    }
}

/// What kubectl prints of a Cluster that the real controllers have reconciled.
fn export() -> Input {
    let lab = Lab::with_classnet("bench", lab::TESTED[1]);
    let setup = setup(&format!("name: {NAME}, replicas: 2, pods: [{PODS}]"));
    lab.kubectl(&["apply", "-f", "-"], &stream(&setup.class()))
        .ok();
    let list = eventually(|| {
        lab.kubectl(&["apply", "-f", "-"], &stream(&[setup.cluster()]));
        let list = lab.shell("kubectl get clusters -o yaml").ok().out;
        let is_reconciled = list.contains("controlPlaneRef") && list.contains("ReconcileSucceeded");
        ensure(is_reconciled, &list).map(|()| list)
    });
    let (_, items) = list.split_once("\nitems:\n").unwrap();
    let (cluster, _) = items.split_once("\nkind: List\n").unwrap();
    eprintln!("an exported Cluster has {} bytes", cluster.len());
    Input {
        title: "One export",
        class: stream(&setup.class()),
        cluster: format!("{cluster}\n"),
        is_list: true,
    }
}

impl Input {
    fn print_rows(&self, count: usize) {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        self.save(&folder.path().join("old"), &self.cluster, count);
        for (findings, from, to) in [
            ("None", "replicas: 2", "replicas: 4"),
            ("In each", PODS, RESERVED),
        ] {
            assert!(self.cluster.contains(from));
            self.save(
                &folder.path().join("new"),
                &self.cluster.replace(from, to),
                count,
            );
            // In turns, so that a machine whose speed drifts favours none of them.
            let mut parsing = Vec::new();
            let mut costs = COMMANDS.map(|_| Vec::new());
            for _ in 0..RUNS {
                if count < 100_000 {
                    parsing.push(self.parsing_time(count));
                }
                for (arguments, costs) in COMMANDS.iter().zip(&mut costs) {
                    costs.push(measure(folder.path(), arguments, count, to == RESERVED));
                }
            }
            parsing.sort_by(f64::total_cmp);
            let parsing = parsing.get(RUNS / 2);
            let parsing = parsing.map_or_default(|seconds| format!("{seconds:.2} s"));
            let costs = costs.map(|mut costs| {
                costs.sort_by(|a, b| a.0.total_cmp(&b.0));
                let Cost(seconds, memory) = costs[RUNS / 2];
                format!("{seconds:.2} s, {memory:.0} MiB")
            });
            println!(
                "| {} | {count} | {findings} | {parsing} | {} |",
                self.title,
                costs.join(" | ")
            );
        }
    }

    /// The texts of the files with the Clusters.
    fn texts(&self, cluster: &str, count: usize) -> Vec<String> {
        let all = (0..count).map(|number| cluster.replace(NAME, &format!("cluster-{number}")));
        match self.is_list {
            true => vec![format!(
                "apiVersion: v1\nitems:\n{}kind: List\n",
                all.collect::<String>()
            )],
            false => all.collect(),
        }
    }

    fn save(&self, folder: &Path, cluster: &str, count: usize) {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join("class.yaml"), &self.class).unwrap();
        for (number, text) in self.texts(cluster, count).into_iter().enumerate() {
            std::fs::write(folder.join(format!("{number}.yaml")), text).unwrap();
        }
        // Or the kernel would write them out during the runs.
        assert!(Command::new("sync").status().unwrap().success());
    }

    /// Each Cluster by itself, from memory, which is the least that parsing can cost.
    fn parsing_time(&self, count: usize) -> f64 {
        let start = Instant::now();
        let parsed = (0..count).flat_map(|_| documents(&self.cluster)).count();
        assert_eq!(parsed, count);
        start.elapsed().as_secs_f64()
    }
}

fn measure(folder: &Path, arguments: &str, count: usize, has_findings: bool) -> Cost {
    #[derive(Deserialize)]
    struct Report {
        clusters: Vec<Cluster>,
    }
    #[derive(Deserialize)]
    struct Cluster {
        findings: Vec<IgnoredAny>,
    }

    let mut classnet = command(&format!(
        "{arguments} --attach -o json --setting reserved=vpn={RESERVED}"
    ));
    let start = Instant::now();
    let mut child = classnet
        .current_dir(folder)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // It prints last, and a long report does not fit the pipe, so it is still there to be asked.
    let (mut out, mut report) = (child.stdout.take().unwrap(), vec![0]);
    out.read_exact(&mut report).unwrap();
    let memory = peak_memory(child.id());
    out.read_to_end(&mut report).unwrap();
    child.wait().unwrap();
    let seconds = start.elapsed().as_secs_f64();

    let Report { clusters } = serde_json::from_slice(&report).unwrap();
    assert_eq!(clusters.len(), count);
    assert!(
        clusters
            .iter()
            .all(|it| it.findings.is_empty() != has_findings),
        "{arguments}"
    );
    Cost(seconds, memory)
}
