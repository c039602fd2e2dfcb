//! The real programs, fetched or built once into a cache outside the checkout.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::cli::run;
use crate::support::{project, read};

const MODULE: &str = "sigs.k8s.io/cluster-api";
/// The version of Cluster API that the Go module proxy does not serve, so that the suite cannot build it.
pub const PREBUILT_CAPI: &str = "1.15";
/// The commit that an upgrade starts from.
pub const RELEASED: &str = "2db9910";
const KUBEADMS: [&str; 6] = ["1.29.4", "1.30.3", "1.31.4", "1.32.3", "1.33.4", "1.34.3"];

/// A folder of the cache, which `fill` fills if no earlier run has.
fn cached(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let cache = std::env::var_os("CLASSNET_E2E_CACHE").map_or_else(
        || std::env::home_dir().unwrap().join(".cache/classnet-e2e"),
        PathBuf::from,
    );
    std::fs::create_dir_all(&cache).unwrap();
    let (folder, done) = (cache.join(name), cache.join(format!("{name}.done")));
    if !done.exists() {
        let lock = File::create(cache.join(format!("{name}.lock"))).unwrap();
        lock.lock().unwrap();
        if !done.exists() {
            std::fs::remove_dir_all(&folder).ok();
            fill(&folder);
            File::create(done).unwrap();
        }
    }
    folder
}

/// A program of a conda-forge package, which is given as `name=version`.
pub fn conda(package: &str, program: &str) -> PathBuf {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let install = |folder: &Path| {
        let _turn = ONE_AT_A_TIME.lock();
        run(
            Command::new("micromamba")
                .args([
                    "create",
                    "--yes",
                    "--quiet",
                    "--channel",
                    "conda-forge",
                    package,
                    "--prefix",
                ])
                .arg(folder),
            b"",
        )
        .ok();
    };
    cached(&package.replace('=', "-"), install)
        .join("bin")
        .join(program)
}

/// etcd, kube-apiserver or kubectl.
pub fn kubernetes(program: &str) -> PathBuf {
    match (std::env::var_os("KUBEBUILDER_ASSETS"), program) {
        (Some(assets), _) => Path::new(&assets).join(program),
        (None, "etcd") => etcd(),
        (None, "kubectl") => conda("kubernetes-client=1.34.3", program),
        (None, _) => conda("kubernetes-server=1.34.3", program),
    }
}

/// etcd, or kubeadm or a control-plane component of a Kubernetes version.
pub fn of_release(version: &str, program: &str) -> PathBuf {
    match program {
        // The newer one refuses that version's client.
        "etcd" if version.starts_with("1.22.") => conda("etcd=3.4.16", program),
        "etcd" => etcd(),
        "kubeadm" => conda(&format!("kubernetes-node={version}"), program),
        _ => conda(&format!("kubernetes-server={version}"), program),
    }
}

/// Each minor that a real kubeadm is at hand for.
pub fn kubeadm_minors() -> impl Iterator<Item = &'static str> {
    KUBEADMS
        .iter()
        .map(|version| version.rsplit_once('.').unwrap().0)
}

pub fn kubeadm(minor: &str) -> PathBuf {
    conda(
        &format!(
            "kubernetes-node={}",
            KUBEADMS
                .iter()
                .find(|version| version.starts_with(minor))
                .unwrap()
        ),
        "kubeadm",
    )
}

pub fn helm() -> PathBuf {
    conda("kubernetes-helm=4.2.0", "helm")
}

pub fn kustomize() -> PathBuf {
    conda("kustomize=5.8.1", "kustomize")
}

/// From Debian's package, unpacked without installing it. conda-forge's prometheus has the server only.
pub fn promtool() -> PathBuf {
    let folder = cached("promtool", |folder| {
        std::fs::create_dir_all(folder).unwrap();
        // It has a package of its own from Debian 13.
        let script = "apt-get download promtool || apt-get download prometheus; dpkg-deb --extract ./*.deb .";
        run(
            Command::new("sh").current_dir(folder).args(["-ec", script]),
            b"",
        )
        .ok();
    });
    folder.join("usr/bin/promtool")
}

/// A folder with the files of the released commit, and its program as `classnet`. Nothing if Git lacks that commit.
pub fn released() -> Option<PathBuf> {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(project("")).args(arguments);
        git
    };
    let found = git(&["cat-file", "-e", RELEASED]).output();
    if !found.is_ok_and(|output| output.status.success()) {
        return None;
    }
    Some(cached(&format!("classnet-{RELEASED}"), |folder| {
        std::fs::create_dir_all(folder).unwrap();
        let archive = git(&["archive", RELEASED]).output().unwrap().stdout;
        run(Command::new("tar").arg("-xC").arg(folder), &archive).ok();
        build_released(folder);
    }))
}

/// In the checkout's target folder, which has most dependencies already.
fn build_released(folder: &Path) {
    // Under its own version and name, it would be mixed up there with the program under test.
    let version = regex::Regex::new(r#"(name = "classnet"\nversion = ")[^"]+"#).unwrap();
    for file in ["Cargo.toml", "Cargo.lock"].map(|name| folder.join(name)) {
        std::fs::write(&file, version.replace(&read(&file), "${1}0.0.0").as_bytes()).unwrap();
    }
    let manifest = folder.join("Cargo.toml");
    let program = "\n[[bin]]\nname = \"classnet-released\"\npath = \"src/main.rs\"\n";
    std::fs::write(&manifest, read(&manifest) + program).unwrap();
    // Only beside a test do the dependencies get the features that they were built with.
    std::fs::write(folder.join("tests/empty.rs"), "").unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(folder)
        .args([
            "build",
            "--locked",
            "--bin=classnet-released",
            "--test=empty",
            "--target-dir",
        ])
        .arg(target);
    // Build scripts run again when they see what cargo has set for this test.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_PKG_")
            || name.starts_with("CARGO_MANIFEST_")
            || name == "OUT_DIR"
        {
            cargo.env_remove(name);
        }
    }
    run(&mut cargo, b"").ok();
    std::fs::copy(
        target.join("debug/classnet-released"),
        folder.join("classnet"),
    )
    .unwrap();
}

/// A folder of the cache, which `fill` fills by running `go` in one of the modules in `tools`.
fn built(name: &str, fill: impl FnOnce(&Path, &dyn Fn(&[&str]) -> String)) -> PathBuf {
    let module = project(&format!("tests/e2e/tools/{name}"));
    let mut pins = DefaultHasher::new();
    read(module.join("go.mod")).hash(&mut pins);
    if let Ok(source) = std::fs::read(module.join("main.go")) {
        source.hash(&mut pins);
    }
    cached(&format!("{name}-{:x}", pins.finish()), |folder| {
        fill(folder, &|arguments| {
            run(Command::new("go").current_dir(&module).args(arguments), b"")
                .ok()
                .out
        })
    })
}

/// Says which proxy Go's own matcher picks for each host.
pub fn proxy_matcher() -> PathBuf {
    let folder = built("proxy-matcher", |folder, go| {
        go(&["build", "-o", folder.join("matcher").to_str().unwrap()]);
    });
    folder.join("matcher")
}

/// conda-forge has only 3.4, which is much slower than the one that Kubernetes 1.34 comes with.
fn etcd() -> PathBuf {
    let folder = built("etcd", |folder, go| {
        go(&[
            "build",
            "-o",
            folder.join("etcd").to_str().unwrap(),
            "go.etcd.io/etcd/server/v3",
        ]);
    });
    folder.join("etcd")
}

/// A folder with the managers `core`, `bootstrap` and `controlplane`, the manifests of each beside it, and from v1.14 clusterctl.
///
/// For `PREBUILT_CAPI` it is the directory in `CLASSNET_MANAGERS`.
pub fn capi(version: &str) -> PathBuf {
    if version == PREBUILT_CAPI {
        return std::env::var_os("CLASSNET_MANAGERS")
            .expect("CLASSNET_MANAGERS is not set")
            .into();
    }
    built(&format!("capi-{version}"), |folder, go| {
        let has_core_folder = version == "1.14";
        let core = if has_core_folder { "/core" } else { "" };
        let clusterctl = has_core_folder.then_some(("clusterctl", "/cmd/clusterctl"));
        for (name, path) in [
            ("core", core),
            ("bootstrap", "/bootstrap/kubeadm"),
            ("controlplane", "/controlplane/kubeadm"),
        ]
        .into_iter()
        .chain(clusterctl)
        {
            go(&[
                "build",
                "-o",
                folder.join(name).to_str().unwrap(),
                &format!("{MODULE}{path}"),
            ]);
            let config = format!(
                "{}{path}/config/default",
                go(&["list", "-m", "-f", "{{.Dir}}", MODULE]).trim()
            );
            if name != "clusterctl" {
                let manifests = run(
                    Command::new(kubernetes("kubectl")).args(["kustomize", &config]),
                    b"",
                )
                .ok()
                .out;
                std::fs::write(folder.join(format!("{name}.yaml")), manifests).unwrap();
            }
        }
    })
}
