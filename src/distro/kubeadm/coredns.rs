//! The steps between CoreDNS versions that a control plane takes. It has to migrate the Corefile.

use std::sync::LazyLock;

use regex::Regex;

use crate::capi::{Capi, Version};
use crate::json::Difference;

/// The field that names the version.
pub const TAG_FIELD: &str = "clusterConfiguration.dns.imageTag";
/// With this annotation a control plane leaves CoreDNS alone.
pub const SKIP_ANNOTATION: &str = "controlplane.cluster.x-k8s.io/skip-coredns";

/// The releases that Cluster API can migrate, in their order.
const RELEASES: &str = "\
    1.1.3 1.1.4 1.2.0 1.2.1 1.2.2 1.2.3 1.2.4 1.2.5 1.2.6 1.3.0 1.3.1 1.4.0 1.5.0 1.5.1 1.5.2 \
    1.6.0 1.6.1 1.6.2 1.6.3 1.6.4 1.6.5 1.6.6 1.6.7 1.6.9 1.7.0 1.7.1 1.8.0 1.8.3 1.8.4 1.8.5 \
    1.8.6 1.8.7 1.9.0 1.9.1 1.9.2 1.9.3 1.9.4 1.10.0 1.10.1 1.11.0 1.11.1 1.11.3 1.11.4 1.12.0 \
    1.12.1 1.12.2 1.12.3 1.12.4 1.13.0 1.13.1 1.13.2 1.14.0 1.14.1 1.14.2 1.14.3 1.14.4 1.14.6 \
    1.14.7 1.15.0";

/// The last of them that the latest patch release of a Cluster API knows.
fn last_release(capi: Capi) -> &'static str {
    match capi.0.0 {
        ..=10 => "1.13.1",
        11 => "1.14.1",
        12 => "1.14.6",
        _ => "1.15.0",
    }
}

fn knows(capi: Capi, release: &Version) -> bool {
    let text = release.0.to_string();
    for known in RELEASES.split_whitespace() {
        if known == text {
            return true;
        }
        if known == last_release(capi) {
            break;
        }
    }
    is_past_table(capi, release)
}

/// Whether `release` is newer than `RELEASES`, and the management cluster's Cluster API may be newer than they are too.
fn is_past_table(capi: Capi, release: &Version) -> bool {
    let newest = last_release(Capi::NEWEST).parse::<Version>();
    (capi.is_assumed() || capi.0 > Capi::NEWEST.0)
        && newest.is_ok_and(|newest| release.0 > newest.0)
}

/// The new release, if `change` is an upgrade of CoreDNS that only a Cluster API newer than classnet's data can migrate.
pub fn find_unverified_upgrade(change: &Difference, capi: Capi) -> Option<Version> {
    let (_, to) = parse_step(change, capi)?;
    is_past_table(capi, &to).then_some(to)
}

/// The old and the new release, if `change` is one from a release of CoreDNS to another.
fn parse_step(change: &Difference, capi: Capi) -> Option<(Version, Version)> {
    if change.field != TAG_FIELD {
        return None;
    }
    let from = release(change.old.as_str()?, capi)?;
    let to = release(change.new.as_str()?, capi)?;
    (from != to).then_some((from, to))
}

/// The release in an image tag, if Cluster API can read it.
pub fn release(tag: &str, capi: Capi) -> Option<Version> {
    static THREE_NUMBERS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^v?[0-9]+\.[0-9]+\.[0-9]+").ok());
    let version: Version = if capi == Capi::OLDEST {
        THREE_NUMBERS.as_ref()?.find(tag)?.as_str().parse().ok()?
    } else {
        // A tag has an underscore where a version has a plus sign.
        tag.replace('_', "+").parse().ok()?
    };
    Some(version.release())
}

/// Why a control plane refuses a change, if it is a step of CoreDNS that it cannot take.
pub fn obstacle(change: &Difference, capi: Capi) -> Option<String> {
    let (from, to) = parse_step(change, capi)?;
    if to.0 < from.0 {
        return Some("CoreDNS cannot go back".into());
    }
    let unknown = [from, to].into_iter().find(|it| !knows(capi, it))?;
    Some(format!(
        "Cluster API {} cannot migrate CoreDNS {unknown}, and the newest that it knows is v{}",
        capi.0,
        last_release(capi)
    ))
}
