//! Running commands.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{items, text};

pub const CLASSNET: &str = env!("CARGO_BIN_EXE_classnet");

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{}{}", self.out, self.err);
        self
    }

    /// Standard error of a command that failed.
    #[track_caller]
    pub fn refused(self) -> String {
        assert_ne!(self.code, 0, "{}{}", self.out, self.err);
        self.err
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// The first Cluster of the JSON output.
    #[track_caller]
    pub fn cluster(&self) -> Value {
        self.json()["clusters"][0].take()
    }

    /// The findings of all Clusters and classes.
    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        let all = self.json();
        items(&all["clusters"])
            .iter()
            .chain(items(&all["classes"]))
            .flat_map(|owner| items(&owner["findings"]))
            .cloned()
            .collect()
    }

    /// The rules of the findings of that severity.
    #[track_caller]
    pub fn rules(&self, severity: &str) -> Vec<String> {
        self.findings()
            .iter()
            .filter(|finding| finding["severity"] == severity)
            .map(|finding| text(&finding["rule"]).into())
            .collect()
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Output {
    let child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output {
        code: output.status.code().unwrap_or(-1),
        out,
        err,
    }
}

/// classnet in the checkout, with no environment, and so with no way to a real cluster.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(CLASSNET);
    command
        .env_clear()
        .env("KUBECONFIG", "/nonexistent")
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(arguments.split_whitespace());
    command
}

pub fn stream(objects: &[Value]) -> String {
    objects
        .iter()
        .map(|object| format!("---\n{}", serde_saphyr::to_string(object).unwrap()))
        .collect()
}

pub fn save(file: &Path, objects: &[Value]) {
    std::fs::write(file, stream(objects)).unwrap();
}

/// Runs a command on these objects, with JSON output.
pub fn classnet(arguments: &str, objects: &[Value]) -> Output {
    run(
        command(arguments).args(["-", "-o", "json"]),
        stream(objects).as_bytes(),
    )
}

pub fn diff(arguments: &str, old: &[Value], new: &[Value]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    save(file.path(), old);
    run(
        command(&format!("diff {arguments} --new - --old")).arg(file.path()),
        stream(new).as_bytes(),
    )
}
