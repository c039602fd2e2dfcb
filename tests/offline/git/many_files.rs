//! `--write` on more files than a process may have open, and when it is interrupted.

use std::fs;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::checkout::{CLUSTER, Checkout, PROVISIONED};
use crate::support::cli::{CLASSNET, command, run, save};
use crate::support::read;

const FILE_COUNT: usize = 200;
const ARGUMENTS: &str = "plan --pin --write git export.yaml";

fn create_fleet() -> Checkout {
    let checkout = Checkout::new("settings: {podPool: null}", PROVISIONED);
    let mut export = checkout.sync();
    let running = export.last().unwrap().clone();
    for name in (0..FILE_COUNT).map(|index| format!("copy-{index}")) {
        export.push_mut(running.clone())["metadata"]["name"] = name.as_str().into();
        checkout.put(&format!("git/{name}.yaml"), &CLUSTER.replace("blue", &name));
    }
    save(&checkout.path("export.yaml"), &export);
    checkout
}

fn count_temporary_files(checkout: &Checkout) -> usize {
    let entries = fs::read_dir(checkout.path("git")).unwrap();
    entries
        .flatten()
        .filter(|entry| entry.path().extension().is_none())
        .count()
}

fn count_pinned_files(checkout: &Checkout) -> usize {
    let is_pinned = |index: &usize| {
        read(checkout.path(&format!("git/copy-{index}.yaml"))).contains("clusterNetwork")
    };
    (0..FILE_COUNT).filter(is_pinned).count()
}

#[test]
fn write_needs_no_descriptor_for_each_file() {
    let checkout = create_fleet();
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        &format!("ulimit -n 64 && exec \"$0\" {ARGUMENTS}"),
        CLASSNET,
    ]);
    run(shell.env_clear().current_dir(checkout.path("")), b"").ok();
    assert_eq!(
        (
            count_pinned_files(&checkout),
            count_temporary_files(&checkout)
        ),
        (FILE_COUNT, 0)
    );
}

#[test]
fn interrupted_write_changes_all_files_or_none_and_leaves_no_temporary_file() {
    for signal in [Signal::INT, Signal::TERM] {
        let checkout = create_fleet();
        let mut classnet = command(ARGUMENTS);
        classnet
            .current_dir(checkout.path(""))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = classnet.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if count_temporary_files(&checkout) > 0 {
                kill_process(Pid::from_child(&child), signal).unwrap();
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let outcome = (child.wait().unwrap().code(), count_pinned_files(&checkout));
        assert!(
            [(Some(2), 0), (Some(0), FILE_COUNT)].contains(&outcome),
            "{outcome:?}"
        );
        assert_eq!(count_temporary_files(&checkout), 0);
    }
}
