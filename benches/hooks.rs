//! The topology hooks beside the same patches on Cluster API's own Go server. `docs/performance.md` has the method.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use support::cli::{CLASSNET, run};
use support::pki::Pki;
use support::process::{Process, free_port};
use support::server::{HOOKS, PATCHES, VALIDATE, apply_patches};
use support::{eventually, items, read, shared};

const ROUNDS: usize = 5;

#[derive(Clone, Copy)]
struct Figures {
    /// Both in microseconds.
    cpu: f64,
    p99: f64,
    /// In MiB.
    memory: f64,
}

struct Bench<'a> {
    folder: &'a Path,
    pki: Pki,
}

impl Bench<'_> {
    /// A fresh server on the first core, and its answer to the request.
    fn start(&self, is_peer: bool, hook: &str, request: &Value) -> (Process, String, Value) {
        let (port, mut command) = (free_port(), Command::new("taskset"));
        command.current_dir(self.folder).args(["-c", "0"]);
        match is_peer {
            true => command.args(["./peer", "-port", &port.to_string()]),
            false => command.args([
                &program(),
                "serve",
                "--standalone",
                "--tls-cert=tls.crt",
                "--tls-key=tls.key",
                &format!("--listen=127.0.0.1:{port}"),
            ]),
        };
        let (server, url) = (
            Process::start(&mut command, &self.folder.join("log")),
            format!("https://127.0.0.1:{port}{HOOKS}/{hook}"),
        );
        let client = self.pki.client().build().unwrap();
        let answer: Value = eventually(|| {
            client
                .post(&url)
                .json(request)
                .send()
                .and_then(|it| it.json())
                .map_err(|why| why.to_string())
        });
        assert_eq!(answer["status"], "Success", "{answer}");
        (server, url, answer)
    }

    fn measure(&self, is_peer: bool, hook: &str, request: &Value, in_flight: usize) -> Figures {
        let (server, url, _) = self.start(is_peer, hook, request);
        let body = request.to_string();
        std::fs::write(self.folder.join("body"), &body).unwrap();
        let count =
            (if is_peer { 40_000_000 } else { 400_000_000 } / body.len()).max(5 * in_flight);
        let load = |count: usize| {
            std::fs::remove_file(self.folder.join("times")).ok();
            let arguments =
                format!("-c 1 h2load -c1 -m{in_flight} -n{count} -d body --log-file times {url}");
            let output = run(
                Command::new("taskset")
                    .current_dir(self.folder)
                    .args(arguments.split(' ')),
                b"",
            )
            .ok()
            .out;
            assert!(
                output.contains(&format!("status codes: {count} 2xx")),
                "{output}"
            );
        };
        load(count / 5 + in_flight);
        let before = cpu_microseconds(&server);
        load(count);
        let cpu = (cpu_microseconds(&server) - before) / count as f64;
        let mut times: Vec<u64> = read(self.folder.join("times"))
            .lines()
            .map(|line| line.rsplit('\t').next().unwrap().parse().unwrap())
            .collect();
        times.sort_unstable();
        Figures {
            cpu,
            p99: times[count * 99 / 100] as f64,
            memory: server.peak_memory(),
        }
    }
}

/// `CLASSNET_PROGRAM` names another build, such as that of a release.
fn program() -> String {
    std::env::var("CLASSNET_PROGRAM").unwrap_or(CLASSNET.into())
}

/// User and system time, which the kernel counts in hundredths of a second.
fn cpu_microseconds(process: &Process) -> f64 {
    read(format!("/proc/{}/stat", process.child.id()))
        .split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap() * 1e4)
        .sum()
}

/// Drops a program from the page cache. Left as the linker wrote it, megabytes that never run count as resident.
fn evict(program: &Path) {
    run(Command::new("sync").arg(program), b"").ok();
    run(
        Command::new("dd")
            .arg(format!("if={}", program.display()))
            .args(["iflag=nocache", "count=0"]),
        b"",
    )
    .ok();
}

/// The values that both servers deliver. classnet also keeps an inert SAN, and orders names in its own way.
fn delivered(request: &Value) -> Vec<Value> {
    let values = |item: &Value| {
        let spec = &item["object"]["spec"]["template"]["spec"];
        let spec = spec.get("kubeadmConfigSpec").unwrap_or(spec);
        let (cluster, join) = (&spec["clusterConfiguration"], &spec["joinConfiguration"]);
        let sans: std::collections::BTreeSet<_> = items(&cluster["apiServer"]["certSANs"])
            .iter()
            .filter_map(Value::as_str)
            .filter(|san| *san != "kubernetes")
            .collect();
        json!([
            cluster["controlPlaneEndpoint"],
            sans,
            spec["initConfiguration"]["skipPhases"],
            join["skipPhases"],
            join["discovery"]
        ])
    };
    items(&request["items"]).iter().map(values).collect()
}

fn medians(rounds: &[[Figures; 4]], column: usize) -> Figures {
    let median = |pick: fn(&Figures) -> f64| {
        let mut all: Vec<_> = rounds.iter().map(|round| pick(&round[column])).collect();
        all.sort_by(f64::total_cmp);
        all[all.len() / 2]
    };
    Figures {
        cpu: median(|it| it.cpu),
        p99: median(|it| it.p99),
        memory: median(|it| it.memory),
    }
}

fn main() {
    if !cfg!(has_shared) {
        eprintln!("skipped: CLASSNET_SHARED is not set");
        return;
    }
    let shared = shared();
    let (folder, pki) = (tempfile::tempdir().unwrap(), Pki::new());
    pki.write(folder.path());
    run(
        Command::new("go")
            .current_dir(shared.join("peer"))
            .args(["build", "-buildvcs=false", "-o"])
            .arg(folder.path().join("peer")),
        b"",
    )
    .ok();
    [Path::new(&program()), &folder.path().join("peer")]
        .into_iter()
        .for_each(evict);
    let bench = Bench {
        folder: folder.path(),
        pki,
    };

    println!("| Request | Measure | classnet | Go peer | Ratio |\n|---|---|---|---|---|");
    for name in ["small.json", "large.json"] {
        let request: Value = serde_json::from_str(&read(shared.join("peer").join(name))).unwrap();
        let [ours, theirs] = [false, true].map(|is_peer| {
            apply_patches(request.clone(), &bench.start(is_peer, PATCHES, &request).2)
        });
        assert_eq!(delivered(&ours), delivered(&theirs));
        assert_ne!(delivered(&ours), delivered(&request));
        let mut tenfold = request.clone();
        let workers = items(&request["items"])[3..]
            .iter()
            .cycle()
            .take(9 * items(&request["items"]).len());
        tenfold["items"]
            .as_array_mut()
            .unwrap()
            .extend(workers.cloned());

        // Fifty of the largest at once would be past the limit of bytes in flight.
        let runs = [
            (false, PATCHES, &request, 50),
            (true, PATCHES, &request, 50),
            (false, VALIDATE, &ours, 50),
            (false, PATCHES, &tenfold, 5),
        ];
        let rounds: Vec<_> = (0..ROUNDS)
            .map(|_| {
                runs.map(|(is_peer, hook, request, in_flight)| {
                    bench.measure(is_peer, hook, request, in_flight)
                })
            })
            .collect();
        let [patches, peer, validate, tenfold] =
            [0, 1, 2, 3].map(|column| medians(&rounds, column));
        let beside = |what, unit, ours: f64, theirs: f64| {
            println!(
                "| `{name}` | {what} | {ours:.1} {unit} | {theirs:.1} {unit} | 1/{:.1} |",
                theirs / ours
            )
        };
        beside("CPU per `GeneratePatches`", "µs", patches.cpu, peer.cpu);
        beside("p99, 50 in flight", "ms", patches.p99 / 1e3, peer.p99 / 1e3);
        beside("Peak memory", "MiB", patches.memory, peer.memory);
        for (what, figures) in [
            ("CPU per `ValidateTopology`", validate),
            ("CPU with ten times the templates", tenfold),
        ] {
            println!(
                "| `{name}` | {what} | {:.1} µs | | {:.2}× |",
                figures.cpu,
                figures.cpu / patches.cpu
            );
        }
    }
}
