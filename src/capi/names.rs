//! What Kubernetes takes as a name, a label and a taint.

/// The keys of taints that Kubernetes or Cluster API manage, or have given up. One with a final `/` is a prefix.
const RESERVED_TAINTS: [&str; 5] = [
    "node-role.kubernetes.io/master",
    "node.cloudprovider.kubernetes.io/",
    "node.cluster.x-k8s.io/outdated-revision",
    "node.cluster.x-k8s.io/uninitialized",
    "node.kubernetes.io/",
];

/// Whether an object can have this name.
pub fn is_object_name(text: &str) -> bool {
    let is_inner = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_part = |part: &str| has_plain_ends(part) && part.chars().all(is_inner);
    text.len() <= 253 && text.split('.').all(is_part)
}

/// Whether a label can have this value.
pub fn is_label_value(text: &str) -> bool {
    let is_inner = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    text.is_empty() || (text.len() <= 63 && has_plain_ends(text) && text.chars().all(is_inner))
}

/// Whether a label or a taint can have this key.
pub fn is_label_key(text: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && is_label_value(name);
    match text.split_once('/') {
        Some((prefix, name)) => is_object_name(prefix) && is_name(name),
        None => is_name(text),
    }
}

/// Whether Cluster API refuses to give machines a taint with this key.
pub fn is_reserved_taint(key: &str) -> bool {
    let covers = |reserved: &&str| {
        key == *reserved || (reserved.ends_with('/') && key.starts_with(reserved))
    };
    key != "node.kubernetes.io/out-of-service" && RESERVED_TAINTS.iter().any(covers)
}

fn has_plain_ends(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain) && text.ends_with(is_plain)
}
