//! What only shows beside other Clusters. A `Grant` or an audit raises these.

use itertools::Itertools;

use super::{Cited, Facts, Field, Finding, Harm, Rule, Severity};
use crate::alloc::{Collision, Coverage, CoverageHolder, Exhausted};
use crate::capi::{Key, RECORD_ANNOTATION};
use crate::distro;
use crate::net::Range;
use crate::network::{
    Block, Input, Network, NetworkValue, Preset, Proxy, ProxyUrl, Record, Source, resolve,
};
use crate::text::list;

pub(super) const RULES: &[Rule] = &[
    POOL_COLLISION,
    POOL_EXHAUSTED,
    super::neighbours::ENDPOINT_PENDING,
    POOL_COVERED,
    PREDATES_CLASSNET,
    DEFAULTS_DRIFTED,
];

/// How a message names another Cluster. `key` is `None` in the server, which cannot authenticate its caller.
pub(super) fn describe_cluster(key: Option<&Key>) -> String {
    match key {
        Some(key) => format!("Cluster {key}"),
        None => "at least 1 other Cluster (`classnet audit` lists them)".into(),
    }
}

pub const POOL_COLLISION: Rule = Rule {
    name: "pool-collision",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "A range of a Cluster that draws on a pool overlaps one of another such Cluster, or one that any other Cluster holds inside the pool. Clusters that `poolSelector` leaves out do not count. A Cluster cannot waive this.",
    why: "A pool promises unique ranges, which meshes and routed networks need. Elsewhere Clusters may share ranges.",
    example: "podPool: 10.64.0.0/10:16  # class\npods: [10.64.0.0/16]  # another Cluster has it",
    fix: "Remove the range to get a free block from the pool, or choose another.",
    checks: &[],
};

/// Nothing if the Cluster does not have that range.
pub fn collision(facts: &Facts, collision: &Collision) -> Option<Finding> {
    let ours = held_range(facts, collision.ours)?;
    let theirs = match collision.other {
        Some(_) => collision.theirs.to_string(),
        None => "a range".into(),
    };
    let message = format!(
        "{ours} overlaps {theirs} of {}",
        describe_cluster(collision.other.as_ref())
    );
    let mut finding = POOL_COLLISION.finding(ours.field(), message);
    finding.cites(&ours);
    finding.between(ours.value.span(), collision.theirs.span());
    Some(finding)
}

fn held_range(facts: &Facts, range: Range) -> Option<Cited<'_, Range>> {
    for network in [&facts.runs, &facts.spec, &facts.desired.network] {
        for input in Network::RANGES {
            if let Some(held) = network
                .sourced_ranges(input)
                .iter()
                .find(|held| held.value == range)
            {
                return Some(facts.origin(input, held.origin).cite(held.value));
            }
        }
    }
    None
}

pub const POOL_EXHAUSTED: Rule = Rule {
    name: "pool-exhausted",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The class's pool has no free block or endpoint for the Cluster, or the ConfigMap of claims is full. Nothing softens this rule.",
    why: "The Cluster waits, and goes on by itself when a block is freed or the pool grows.",
    example: "podPool: 198.51.100.0/24:26  # and a fifth Cluster",
    fix: "Enlarge the pool in the class, delete a Cluster, or release the block of one that moved away with `classnet release`.",
    checks: &[],
};

/// The pool has no block for this Cluster.
pub fn exhausted(facts: &Facts, Exhausted { input, pool, usage }: Exhausted) -> Finding {
    let origin = facts.origin(input, Source::Pool);
    let used = usage.used;
    let message = format!(
        "pool {pool} ({origin}) is exhausted: {used} of {used} blocks are in use or reserved"
    );
    POOL_EXHAUSTED.finding(origin.field(), message)
}

const POOL_COVERED: Rule = Rule {
    name: "pool-covered",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A range of a Cluster that does not draw on a pool covers that whole pool.",
    why: "Such a range would leave no block to deal, so it blocks none. Every block of the pool then overlaps it.",
    example: "podPool: 10.128.0.0/9:16  # a class\npods: [10.0.0.0/8]  # a Cluster of another class, or of none",
    fix: "Do not route between this Cluster and those of the pool, or move the pool.",
    checks: &[],
};

/// The finding for a covered pool. `None` if the Cluster with these `facts` lacks the range that covers it.
pub fn report_coverage(facts: &Facts, coverage: &Coverage) -> Option<Finding> {
    let pool = coverage.pool;
    let (field, message) = match &coverage.holder {
        CoverageHolder::Own(range) => {
            let range = held_range(facts, *range)?;
            let message = format!(
                "{range} covers the whole pool {pool}, so it overlaps each block that is allocated from it"
            );
            (range.field(), message)
        }
        CoverageHolder::Other { input, cluster } => {
            let origin = facts.origin(*input, Source::Pool);
            let other = describe_cluster(cluster.as_ref());
            let message =
                format!("the whole pool {pool} ({origin}) lies inside a range of {other}");
            (origin.field(), message)
        }
    };
    let mut finding = POOL_COVERED.finding(field, message);
    finding.about(pool);
    if let CoverageHolder::Own(range) = coverage.holder {
        finding.between(range.span(), pool.range.span());
    }
    Some(finding)
}

const PREDATES_CLASSNET: Rule = Rule {
    name: "predates-classnet",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "In an audit: a running Cluster has no record.",
    why: "It gets none of its class's defaults, and moving values from the templates into settings would change it.",
    example: "a Cluster that was created before its class named classnet",
    fix: "Run `classnet adopt`.",
    checks: &[],
};

const DEFAULTS_DRIFTED: Rule = Rule {
    name: "defaults-drifted",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "In an audit: a default that a running Cluster took is no longer its class's.",
    why: "The Cluster keeps its value. Deleted and created again from the same file, it would get another network.",
    example: "pods: 10.48.0.0/14  # class; was 10.32.0.0/14",
    fix: "Commit the output of `classnet plan --pin`, if the Cluster must keep its network when it is created again.",
    checks: &[],
};

/// What an audit adds about a running Cluster: that it has no record, or defaults that are no longer its class's.
pub fn history(facts: &Facts) -> Vec<Finding> {
    if !facts.is_running() {
        return Vec::new();
    }
    match &facts.desired.record {
        Record::Known(delivered) => {
            let mut findings = drifted(facts, &delivered.network);
            findings.extend(drifted_proxy(
                facts,
                delivered.proxy.clone().unwrap_or_default(),
            ));
            findings
        }
        Record::Unreadable(_) => Vec::new(),
        Record::Absent => {
            let message = "the Cluster was provisioned without a record".into();
            vec![PREDATES_CLASSNET.finding(Field::annotation(RECORD_ANNOTATION), message)]
        }
    }
}

fn drifted_proxy(facts: &Facts, recorded: Proxy) -> Option<Finding> {
    let own = facts.desired.stated.proxy.clone().unwrap_or_default();
    let class = &facts.defaults().proxy;
    let [then, now] = [recorded, class.clone()]
        .map(|lower| own.over(lower))
        .map(|it| [it.http, it.https]);
    let in_words = |urls: &[Option<ProxyUrl>; 2]| match list(urls.iter().flatten().dedup()) {
        none if none.is_empty() => "no proxy".into(),
        urls => format!("the proxy {urls}"),
    };
    (then != now).then(|| {
        let message = format!("the Cluster keeps {}, where its class now gives {}", in_words(&then), in_words(&now));
        let mut finding = DEFAULTS_DRIFTED.finding(facts.policy().proxy_field(class), message);
        finding.fix("To give it the class's, set the variable networking.proxy to the same URLs, which replaces all machines. Remove a proxy from the templates only after that.");
        finding
    })
}

fn drifted(facts: &Facts, recorded: &Network) -> Vec<Finding> {
    let cluster = &facts.topology.cluster;
    // Today's result for the same file: what classnet filled in is not something that the Cluster says.
    let mut stated = facts.desired.stated.clone();
    stated.spec = Network::of_spec(&recorded.unfill(cluster.network.clone()), &mut Vec::new());
    let mut blocks = Vec::new();
    for (input, pool) in facts.defaults().pools() {
        let ranges = recorded.ranges(input).into_iter();
        blocks.extend(
            ranges
                .filter(|range| pool.has_block(*range))
                .map(|range| Block { input, range }),
        );
    }
    let preset = Preset {
        network: Network::default(),
        ..distro::preset(&facts.topology)
    };
    let today = resolve(&stated, &preset, facts.defaults(), cluster, &blocks);
    let mut findings = Vec::new();
    for input in Network::INPUTS {
        let took_default = recorded
            .origin(input)
            .is_none_or(|origin| origin > Source::Template);
        // `value-not-delivered` speaks of a value that the Cluster never got.
        let is_lost = facts.view.is_some()
            && recorded
                .value(input)
                .is_some_and(|it| Some(it) != facts.runs.value(input));
        if is_lost || (facts.view.is_some() && facts.runs.origin(input) == Some(Source::Template)) {
            continue;
        }
        let then = in_effect(facts, recorded, input);
        let now = in_effect(facts, &today.network, input);
        let awaits_block =
            today.network.value(input).is_none() && today.pools.iter().any(|(of, _)| *of == input);
        // After a waived edit, today's value is the Cluster's own.
        let is_stated = today.network.origin(input).is_some_and(Source::is_user);
        if !took_default || is_stated || (then == now && !awaits_block) {
            continue;
        }
        let now = if awaits_block {
            "a block of its pool".into()
        } else {
            list(now)
        };
        let message = format!(
            "the Cluster keeps the {} {}, where its class now gives {now}",
            input.noun(),
            list(then)
        );
        findings
            .push(DEFAULTS_DRIFTED.finding(facts.origin(input, Source::Class).field(), message));
    }
    findings
}

/// What a cluster with these values runs, also where they leave it unsaid.
fn in_effect(facts: &Facts, network: &Network, input: Input) -> Option<NetworkValue> {
    let value = network.value(input);
    let Some(template) = facts.control_plane() else {
        return value.or(facts.distro().fallback().value(input));
    };
    match input {
        Input::NodeMask(family) => {
            let mut pods = facts.ranges(Input::Pods);
            pods.find(|range| range.value.family() == family)?;
            value.or(Some(NetworkValue::Mask(family.pick(24, 64))))
        }
        Input::Endpoint => {
            let own = facts.own_endpoint.as_ref().and_then(|it| it.value.parsed());
            let endpoint = network.endpoint.clone().map(|it| it.value).or(own)?;
            let port = template.spec.bind_port();
            Some(NetworkValue::Endpoint(endpoint.or_port(port)))
        }
        _ => value.or(facts.distro().fallback().value(input)),
    }
}
