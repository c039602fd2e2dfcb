//! Entry points for the targets in `fuzz/`. They exist only under `cargo fuzz`.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use crate::alloc::Ledger;
use crate::capi::{Capi, Minor};
use crate::change;
use crate::cli::repository::{Scope, gather};
use crate::files::report::{ClusterReport, Report};
use crate::files::{self, Limits, Source, Substitution, Trace, Workspace};
use crate::net::{Addresses, Endpoint, Range, San};
use crate::network::{Defaults, Record};
use crate::plan::{Options, Purpose};
use crate::rules::Policy;

/// The first byte picks a hook, and the rest is its request.
pub use crate::server::fuzz_hooks as hooks;

/// A text with placeholders.
pub fn placeholders(text: &str) {
    let values = BTreeMap::from([("A".into(), "v1.é\n2".into()), ("B".into(), String::new())]);
    let mut source = Source::new("a".into(), text.as_bytes());
    source.substitution = Substitution::PostBuild;
    let secret = files::ScopedValue::new_sensitive("a: [".into());
    source.scoped_values = BTreeMap::from([("C".into(), secret)]).into();
    let limits = Limits {
        bytes: 1 << 20,
        ..Limits::FILES
    };
    if source.fill(&values, limits).is_ok() {
        assert!(text.contains('$') || source.text() == source.original);
    }
}

/// Lines of `key=value`.
pub fn settings(text: &str) {
    let mut pairs = BTreeMap::new();
    for line in text.lines() {
        if let Some((key, value)) = line.split_once('=') {
            pairs.insert(key.into(), value.into());
        }
    }
    let policy = Policy::parse(&pairs);
    for (_, pool) in Defaults::parse(&pairs).pools() {
        let reserved = policy.reserved.iter().map(|reserved| reserved.range.span());
        if let Some(block) = pool.lowest_free(reserved) {
            assert!(pool.has_block(block), "{pool} {block}");
        }
    }
    if let Some(versions) = policy.kubernetes_versions {
        versions.allows(&Minor::NEWEST.into());
    }
}

/// Whatever parses must read back from its own text.
pub fn endpoints(text: &str) {
    fn round_trip<T: std::str::FromStr + ToString + PartialEq>(text: &str) {
        if let Ok(value) = text.parse::<T>() {
            assert!(value.to_string().parse().ok() == Some(value));
        }
    }
    round_trip::<Endpoint>(text);
    round_trip::<San>(text);
    round_trip::<Range>(text);
    round_trip::<Addresses>(text);
}

/// The same for a record.
pub fn record(text: &str) {
    let record = Record::read(Some(text));
    if let Some(delivered) = record.known() {
        assert_eq!(Record::read(Some(&delivered.to_annotation())), record);
    }
}

/// A folder with kustomizations, charts and Flux. Each file starts with a line `#/PATH`.
pub fn repository(text: &str) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, content) in text.split("#/").filter_map(|file| file.split_once('\n')) {
        let path = Path::new(name);
        if path
            .components()
            .all(|it| matches!(it, Component::Normal(_)))
        {
            let path = folder.path().join(path);
            path.parent().map(std::fs::create_dir_all);
            std::fs::write(path, content).ok();
        }
    }
    let (paths, none) = ([folder.path().into()], BTreeMap::new());
    if let Ok(gathered) = gather(&paths, &Scope::default(), &Default::default(), &none) {
        files::read(gathered.sources, Some(&none), Limits::FILES).ok();
    }
}

/// A file, through `plan`, `audit`, `diff` and the procedures.
pub fn files(bytes: &[u8]) {
    let limits = Limits {
        bytes: 1 << 20,
        values_per_document: 10_000,
        values: 50_000,
    };
    let read = |bytes: &[u8]| {
        let mut source = Source::new("a".into(), bytes);
        // As if it had been built from itself, so that findings are traced too.
        let mut trace = Trace::default();
        for origin in files::origins(&source.original).into_iter().take(3) {
            trace.origins.insert(origin.into(), source.clone());
        }
        trace.patches.push(source.clone());
        source.trace = Some(trace.into());
        files::read(vec![source], Some(&BTreeMap::new()), limits)
    };
    let Ok(inventory) = read(bytes) else {
        return;
    };
    let capi = if bytes.len().is_multiple_of(2) {
        Capi::OLDEST
    } else {
        Capi::NEWEST
    };
    let options = Options {
        purpose: Purpose::Offline,
        capi,
        settings: BTreeMap::new(),
        attach: true,
        standalone: false,
        pools: Default::default(),
    };
    let (old, new) = bytes.split_at(memchr::memmem::find(bytes, b"\n# new").unwrap_or(0));
    if let (Ok(old), Ok(new)) = (read(old), read(new)) {
        let intent = change::Intent {
            allow: Vec::new(),
            new_is_complete: false,
        };
        change::diff([old, new], None, &options, &intent, &|| true).ok();
    }
    let workspace = Workspace::new(inventory, options);
    change::audit(&workspace, &Ledger::default(), None, &|| true);
    Report::of(&workspace, &ClusterReport::planned, &|| true);
    for ready in workspace.ready_clusters() {
        let plan = ready.plan();
        plan.kubeadm_files(None);
        change::pin(ready, &plan).ok();
    }
    change::adopt(&workspace, |_| true, true);
    change::migrate(&workspace, |_| true, true);
    change::eject(&workspace, |_| true);
}
