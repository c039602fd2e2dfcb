//! The support matrix. Rules, `classnet support` and the docs all read it from here.

use serde::Serialize;

/// How well something is known to work with classnet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
pub enum Tier {
    /// The end-to-end suite runs it. That suite takes its cases from this tier.
    #[strum(to_string = "tested end to end")]
    Tested,
    /// The same suite was run by hand, on managers that CI cannot build.
    #[strum(to_string = "tested by hand")]
    Manual,
    /// The suite has Cluster API make the provider's real object, and does not run the provider.
    #[strum(to_string = "tested up to its object")]
    Object,
    /// It rests on the provider's source and the vendor's documents.
    #[strum(to_string = "from its source")]
    Source,
    /// Cluster API or its image builder supports it, and nothing in classnet depends on the
    /// difference.
    #[strum(to_string = "known to work")]
    Known,
    /// classnet has its rules, but no Cluster API that classnet serves supports it.
    #[strum(to_string = "checked only")]
    Checked,
    #[strum(to_string = "unsupported")]
    Unsupported,
}

/// One value on an axis.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Entry {
    pub name: &'static str,
    pub tier: Tier,
    pub note: &'static str,
    /// For an operating system, the bootstrap format that it boots from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<&'static str>,
}

/// One dimension of the matrix.
#[derive(Debug, Serialize)]
pub struct Axis {
    pub axis: &'static str,
    pub title: &'static str,
    pub entries: &'static [Entry],
}

const fn entry(name: &'static str, tier: Tier, note: &'static str) -> Entry {
    Entry {
        name,
        tier,
        note,
        format: None,
    }
}

const fn os(name: &'static str, format: &'static str, note: &'static str) -> Entry {
    Entry {
        name,
        tier: Tier::Known,
        note,
        format: Some(format),
    }
}

/// The values of the `os` setting.
pub const OPERATING_SYSTEMS: &[Entry] = &[
    os("ubuntu", "cloud-config", ""),
    os("debian", "cloud-config", ""),
    os("rhel", "cloud-config", ""),
    os("rocky", "cloud-config", ""),
    os("almalinux", "cloud-config", ""),
    os("centos", "cloud-config", ""),
    os("amazon-linux", "cloud-config", ""),
    os("azure-linux", "cloud-config", ""),
    os("photon", "cloud-config", ""),
    os(
        "windows",
        "cloud-config",
        "Workers only, through cloudbase-init.",
    ),
    os("flatcar", "ignition", ""),
    entry(
        "fedora-coreos",
        Tier::Unsupported,
        "It needs Ignition 3, and Cluster API writes Ignition 2.3.",
    ),
    entry(
        "talos",
        Tier::Unsupported,
        "It does not run kubeadm. Its own control plane has classes from provider v0.6.",
    ),
    entry(
        "bottlerocket",
        Tier::Unsupported,
        "It reads neither bootstrap format.",
    ),
];

/// The values of the `containerRuntime` setting.
pub const CONTAINER_RUNTIMES: &[Entry] = &[
    entry("containerd", Tier::Known, ""),
    entry("cri-o", Tier::Known, ""),
    entry("cri-dockerd", Tier::Known, ""),
    entry(
        "dockershim",
        Tier::Known,
        "Up to Kubernetes 1.23; unsupported after that.",
    ),
];

/// The whole matrix.
pub const MATRIX: [Axis; 6] = [
    Axis {
        axis: "capi",
        title: "Cluster API",
        entries: &[
            entry(
                "1.9 and older",
                Tier::Unsupported,
                "Patch hooks cannot see the record.",
            ),
            entry(
                "1.10",
                Tier::Tested,
                "Workload clusters from Kubernetes 1.27 to 1.33. CI runs v1.10.10.",
            ),
            entry(
                "1.11",
                Tier::Known,
                "Workload clusters from Kubernetes 1.28 to 1.34.",
            ),
            entry(
                "1.12",
                Tier::Known,
                "Workload clusters from Kubernetes 1.29 to 1.36.",
            ),
            entry(
                "1.13",
                Tier::Known,
                "Workload clusters from Kubernetes 1.30 to 1.37. CI runs only the stories that upgrade Cluster API through it.",
            ),
            entry(
                "1.14",
                Tier::Tested,
                "Workload clusters from Kubernetes 1.31 to 1.37. CI runs v1.14.2.",
            ),
            entry(
                "1.15",
                Tier::Manual,
                "Workload clusters from Kubernetes 1.32 to 1.38. Run on v1.15.1: Cluster creation, admission, inline templates, \
                 workers' own versions and 200 generated edits.",
            ),
        ],
    },
    Axis {
        axis: "templateApi",
        title: "Template API version",
        entries: &[
            entry("v1beta1", Tier::Tested, ""),
            entry("v1beta2", Tier::Tested, "From Cluster API 1.11."),
        ],
    },
    Axis {
        axis: "kubernetes",
        title: "Kubernetes",
        entries: &[
            entry(
                "1.21 and older",
                Tier::Unsupported,
                "kubeadm has no skipPhases field.",
            ),
            entry(
                "1.22 to 1.26",
                Tier::Checked,
                "None of the versions of Cluster API above supports them.",
            ),
            entry(
                "1.27 to 1.29",
                Tier::Known,
                "With a Cluster API above that supports the version.",
            ),
            entry(
                "1.30",
                Tier::Tested,
                "kubeadm's v1beta3 file. Up to Cluster API 1.13.",
            ),
            entry("1.31 to 1.33", Tier::Known, ""),
            entry(
                "1.34",
                Tier::Tested,
                "kubeadm's v1beta4 file. From Cluster API 1.11.",
            ),
            entry("1.35 to 1.36", Tier::Known, "From Cluster API 1.12."),
            entry("1.37", Tier::Known, "From Cluster API 1.13.6 and 1.14.1."),
            entry(
                "1.38",
                Tier::Known,
                "From Cluster API 1.15.1. Later minors are checked as 1.38, with a warning.",
            ),
        ],
    },
    Axis {
        axis: "bootstrapFormat",
        title: "Bootstrap format",
        entries: &[
            entry("cloud-config", Tier::Tested, ""),
            entry(
                "ignition",
                Tier::Tested,
                "Needs Cluster API's KubeadmBootstrapFormatIgnition gate.",
            ),
        ],
    },
    Axis {
        axis: "os",
        title: "Operating system",
        entries: OPERATING_SYSTEMS,
    },
    Axis {
        axis: "containerRuntime",
        title: "Container runtime",
        entries: CONTAINER_RUNTIMES,
    },
];
