//! The namespaces that a lab's programs run in.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use tokio::runtime::Runtime;

use crate::support::cli::run;

/// New process, mount and network namespaces, with a read-only root.
pub struct Sandbox(Child);

impl Sandbox {
    pub fn new() -> Self {
        let mut holder = Command::new("unshare")
            .args(["--pid", "--fork", "--kill-child", "--mount-proc", "--net"])
            .args(["sh", "-c", include_str!("sandbox.sh")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut first_line = String::new();
        let mut output = BufReader::new(holder.stdout.take().unwrap());
        output.read_line(&mut first_line).unwrap();
        assert_eq!(first_line, "ready\n", "the namespaces cannot be made");
        Self(holder)
    }

    /// A command that runs the program of its further arguments inside.
    pub fn command(&self) -> Command {
        let id = self.0.id();
        let mut command = Command::new("nsenter");
        command.args(["--mount", "--net", "--target", &id.to_string()]);
        command.arg(format!("--pid=/proc/{id}/ns/pid_for_children"));
        command
    }

    /// Runs lines of `ip`.
    pub fn ip(&self, flags: &[&str], lines: &str) {
        let mut command = self.command();
        command.arg("ip").args(flags).args(["-batch", "-"]);
        run(&mut command, lines.as_bytes()).ok();
    }

    /// Where the test finds a path of the sandbox.
    pub fn path(&self, inner: &str) -> PathBuf {
        format!("/proc/{}/root{inner}", self.0.id()).into()
    }

    /// The network that joins the machines.
    pub fn router(&self) -> Network {
        Network::open(format!("/proc/{}/ns/net", self.0.id()).into())
    }

    /// One that `ip netns add` has made.
    pub fn network(&self, name: &str) -> Network {
        Network::open(self.path(&format!("/run/netns/{name}")))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // This closes its input first.
        self.0.wait().ok();
    }
}

/// A network namespace, in which the test itself dials and serves.
pub struct Network {
    namespace: Arc<File>,
    runtime: Runtime,
}

fn enter(namespace: &File) {
    move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network)).unwrap();
}

impl Network {
    fn open(path: PathBuf) -> Self {
        let namespace = Arc::new(File::open(path).unwrap());
        let for_workers = namespace.clone();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .on_thread_start(move || enter(&for_workers))
            .enable_all()
            .build()
            .unwrap();
        Self { namespace, runtime }
    }

    /// The sockets and threads that `work` makes belong to this network.
    pub fn within<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let thread = scope.spawn(|| {
                enter(&self.namespace);
                work()
            });
            thread.join().unwrap()
        })
    }

    pub fn listen(&self, address: SocketAddr) -> TcpListener {
        self.within(|| TcpListener::bind(address)).unwrap()
    }

    /// Answers every HTTP request with "ok".
    pub fn serve_health(&self, address: SocketAddr) {
        let listener = self.adopt(self.listen(address));
        let routes = axum::Router::new().fallback(async || "ok");
        self.runtime
            .spawn(async { axum::serve(listener, routes).await });
    }

    /// Passes the connections of a listener, which may be of another network, to an address in this one.
    pub fn forward(&self, listener: TcpListener, backend: SocketAddr) {
        let listener = self.adopt(listener);
        self.runtime.spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                tokio::spawn(async move {
                    let mut server = tokio::net::TcpStream::connect(backend).await?;
                    client.set_nodelay(true)?;
                    server.set_nodelay(true)?;
                    tokio::io::copy_bidirectional(&mut client, &mut server).await
                });
            }
        });
    }

    fn adopt(&self, listener: TcpListener) -> tokio::net::TcpListener {
        let _inside = self.runtime.enter();
        listener.set_nonblocking(true).unwrap();
        tokio::net::TcpListener::from_std(listener).unwrap()
    }
}
