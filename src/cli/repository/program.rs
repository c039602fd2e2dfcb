//! Running kustomize and Helm: without plugins, with limits, and without the network unless that is allowed.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;
use tempfile::TempDir;

use super::tree::real;

const TIME_LIMIT: Duration = Duration::from_mins(2);
const MAX_OUTPUT: u64 = 256 << 20;
const MAX_MESSAGE: usize = 500;

/// Nothing can listen on port 0.
const NO_WAY_OUT: &str = "http://127.0.0.1:0";

const REPAIR_IT: &str =
    "Repair it, pipe in the output of your own build, or leave it out with --exclude.";

/// Why a folder was not built.
pub struct Failure {
    pub reason: String,
    pub fix: Option<&'static str>,
}

/// A temporary folder in which programs run.
pub struct Workshop {
    folder: TempDir,
    may_fetch: bool,
}

impl Failure {
    /// Its files are at fault.
    pub fn broken(reason: String) -> Self {
        Self {
            reason,
            fix: Some(REPAIR_IT),
        }
    }

    pub fn remote(address: &str) -> Self {
        Self {
            reason: format!(
                "it was not built, since it names the remote {}",
                without_login(address)
            ),
            fix: Some(
                "Pass --remote to let the build fetch it, or leave the folder out with --exclude.",
            ),
        }
    }

    pub fn without(programs: &str) -> Self {
        Self {
            reason: format!("it was not built, since that takes {programs} on the PATH"),
            fix: Some("Install the program, or pass --no-build to read the plain files."),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self {
            reason: format!("it was not built: {error}"),
            fix: None,
        }
    }
}

impl Workshop {
    pub fn new(may_fetch: bool) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("classnet-").tempdir()?;
        Ok(Self { folder, may_fetch })
    }

    pub fn path(&self) -> PathBuf {
        real(self.folder.path())
    }

    /// The program's output, or else its message. Nothing if it is not installed.
    pub fn run(&self, mut command: Command) -> io::Result<Option<Result<Vec<u8>, String>>> {
        // A fuzzer's files must reach no program.
        if cfg!(fuzzing) {
            return Ok(None);
        }
        let (out, err) = (self.path().join(".out"), self.path().join(".err"));
        self.fence(&mut command);
        command
            .stdout(File::create(&out)?)
            .stderr(File::create(&err)?);
        let mut child = match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            child => child?,
        };
        let start = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            let size = out.metadata()?.len() + err.metadata()?.len();
            if let Some(why) = past_limit(start.elapsed(), size) {
                child.kill()?;
                child.wait()?;
                return Ok(Some(Err(why)));
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        Ok(Some(match status.success() {
            true => Ok(std::fs::read(out)?),
            false => Err(message(&std::fs::read(err)?, status)),
        }))
    }

    fn fence(&self, command: &mut Command) {
        let nothing = self.path().join(".nothing");
        command.current_dir(self.path()).stdin(Stdio::null());
        for name in ["HELM_PLUGINS", "KUSTOMIZE_PLUGIN_HOME", "KUBECONFIG"] {
            command.env(name, &nothing);
        }
        command.env("HELM_NAMESPACE", "default");
        command.env("GIT_TERMINAL_PROMPT", "0");
        // The files were searched for addresses. This stops what that may have missed.
        if !self.may_fetch {
            command.env("GIT_ALLOW_PROTOCOL", "none");
            for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
                command.env(name, NO_WAY_OUT);
            }
            command.env_remove("NO_PROXY").env_remove("no_proxy");
        }
    }
}

fn past_limit(time: Duration, size: u64) -> Option<String> {
    if time > TIME_LIMIT {
        return Some(format!("it took more than {} s", TIME_LIMIT.as_secs()));
    }
    (size > MAX_OUTPUT).then(|| format!("it printed more than {} MiB", MAX_OUTPUT >> 20))
}

/// Standard error from the error on, in one line.
fn message(stderr: &[u8], status: ExitStatus) -> String {
    let text = String::from_utf8_lossy(stderr);
    let error = ["Error: ", "error: "]
        .iter()
        .find_map(|mark| text.split_once(mark));
    let error = error.map_or(&*text, |(_, error)| error);
    let error = error.split("Use --debug flag").next().unwrap_or_default();
    match error.split_whitespace().map(without_login).join(" ") {
        line if line.is_empty() => status.to_string(),
        line => line,
    }
}

/// The end of a long message, which has its cause.
pub fn shortened(message: &str) -> String {
    match message.ceil_char_boundary(message.len().saturating_sub(MAX_MESSAGE)) {
        0 => message.into(),
        start => format!("…{}", &message[start..]),
    }
}

/// An address may carry a token.
fn without_login(address: &str) -> String {
    match (address.split_once("://"), address.rsplit_once('@')) {
        (Some((scheme, rest)), Some((_, host)))
            if rest.split('/').next().is_some_and(|it| it.contains('@')) =>
        {
            format!("{scheme}://{host}")
        }
        _ => address.into(),
    }
}
