//! The top-level modules of `src/` use only their own row and those below, and form no cycle.

mod imports;

use std::collections::BTreeSet;

use walkdir::WalkDir;

use crate::support::{project, read};
use imports::Imports;

/// From the top down, as in `docs/architecture.md`.
const LAYOUT: &[&[&str]] = &[
    &["main", "fuzz"],
    &["cli", "server"],
    &["live"],
    &["files", "change"],
    &["plan"],
    &["rules", "alloc"],
    &["twin"],
    &["distro", "neighbours"],
    &["network"],
    &["capi", "net"],
    &["json", "text"],
];

fn row(module: &str) -> Option<usize> {
    LAYOUT.iter().position(|row| row.contains(&module))
}

fn faults(imports: &Imports) -> Vec<String> {
    let mut faults = Vec::new();
    for (module, used) in &imports.by_module {
        let Some(own_row) = row(module) else {
            faults.push(format!("the layout lacks {module}"));
            continue;
        };
        for (other, file) in used {
            match row(other) {
                None => faults.push(format!("{file} uses {other}, which the layout lacks")),
                Some(row) if row < own_row => {
                    faults.push(format!("{file} uses {other}, which is above {module}"));
                }
                Some(_) if reaches(imports, other, module) => {
                    faults.push(format!("{file} uses {other}, which leads back to {module}"));
                }
                Some(_) => {}
            }
        }
    }
    faults
}

/// Follows only imports within a row. Any other cycle has one that points up, which is its cause.
fn reaches(imports: &Imports, start: &str, goal: &str) -> bool {
    let mut seen = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(module) = waiting.pop() {
        if module == goal {
            return true;
        }
        if row(module) == row(goal)
            && seen.insert(module)
            && let Some(used) = imports.by_module.get(module)
        {
            waiting.extend(used.keys().map(String::as_str));
        }
    }
    false
}

#[test]
fn the_source_keeps_to_the_layout() {
    let root = project("src");
    let mut imports = Imports::default();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|ending| ending == "rs") {
            let file = path.strip_prefix(&root).unwrap().to_str().unwrap();
            imports.add_file(file, &read(&path));
        }
    }
    assert!(imports.by_module["cli"].contains_key("server"));
    let faults = faults(&imports);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn faults_of(files: &[(&str, &str)]) -> Vec<String> {
    let mut imports = Imports::default();
    for (file, source) in files {
        imports.add_file(file, source);
    }
    faults(&imports)
}

#[test]
fn an_import_that_points_up_is_found_however_it_is_written() {
    for (file, source) in [
        ("net.rs", "use crate::plan::Plan;"),
        ("net.rs", "pub use crate::plan as other;"),
        ("net.rs", "use crate::{json, plan};"),
        ("net.rs", "use crate::{json::{put, take}, {plan::Plan}};"),
        ("net.rs", "use {std::fmt, crate::plan::*};"),
        ("net.rs", "fn f() -> Vec<crate::plan::Plan> { todo!() }"),
        ("net.rs", "fn f(a:crate::plan::Plan) {}"),
        ("net.rs", "fn f() { dbg!(crate::plan::draft()); }"),
        ("net.rs", "macro_rules! m { () => { $crate::plan::f() } }"),
        ("net.rs", "use super::plan;"),
        ("net.rs", "use self::super::plan;"),
        ("net.rs", "mod tests { use super::super::plan; }"),
        ("net.rs", "mod tests {} use super::plan;"),
        ("net/mod.rs", "use super::plan;"),
        ("net/range.rs", "use super::super::{json, plan};"),
        ("net/range.rs", "use super::{Family, super::plan};"),
        ("lib.rs", "mod net { use super::plan; }"),
    ] {
        assert_eq!(
            faults_of(&[(file, source)]),
            [format!("{file} uses plan, which is above net")],
            "{source}"
        );
    }
}

#[test]
fn what_only_looks_like_one_is_no_fault() {
    for (file, source) in [
        ("net.rs", "use crate::{capi, json::plan, net::plan};"),
        ("net.rs", "use crate::json::{plan, text as cli};"),
        ("net.rs", "use self::plan::Plan;"),
        (
            "net.rs",
            "/// See [`crate::plan`].\nfn f() {} // crate::cli",
        ),
        ("net.rs", "const A: &str = \"crate::plan\";"),
        ("net.rs", "pub(crate) fn plan() {} pub(super) mod cli {}"),
        ("net.rs", "mod tests { use super::plan; use super::*; }"),
        ("net/range.rs", "use super::plan;"),
        ("lib.rs", "pub use crate::cli::run;"),
    ] {
        assert_eq!(faults_of(&[(file, source)]), [""; 0], "{source}");
    }
}

#[test]
fn a_cycle_within_a_row_is_found() {
    let down = ("cli.rs", "use crate::server;");
    let back = ("server/grpc.rs", "use crate::cli::run;");
    assert_eq!(faults_of(&[down]), [""; 0]);
    assert_eq!(
        faults_of(&[down, back]),
        [
            "cli.rs uses server, which leads back to cli",
            "server/grpc.rs uses cli, which leads back to server",
        ]
    );
}

#[test]
fn a_module_that_the_layout_lacks_is_found() {
    assert_eq!(faults_of(&[("util/a.rs", "")]), ["the layout lacks util"]);
    assert_eq!(
        faults_of(&[("lib.rs", "mod util;")]),
        ["the layout lacks util"]
    );
}

#[test]
fn the_crate_root_is_no_way_around_the_layout() {
    for (source, used) in [
        ("use crate::run;", "run"),
        ("use crate::*;", "*"),
        ("use super::*;", "*"),
        ("use crate as root;", "*"),
        ("use crate::{self as root};", "*"),
    ] {
        assert_eq!(
            faults_of(&[("net.rs", source)]),
            [format!("net.rs uses {used}, which the layout lacks")],
            "{source}"
        );
    }
}
