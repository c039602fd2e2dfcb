//! What `diff` says of an edit is what the controllers then do.

use serde_json::{Value, json};

use crate::lab::TESTED;
use crate::story::Story;
use crate::support::cli::diff;
use crate::support::{ensure, eventually, items};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Nothing,
    ControlPlane,
    Workers,
    Both,
    Refused,
}

impl Verdict {
    fn of(control_plane: bool, workers: bool) -> Self {
        match (control_plane, workers) {
            (false, false) => Self::Nothing,
            (true, false) => Self::ControlPlane,
            (false, true) => Self::Workers,
            (true, true) => Self::Both,
        }
    }
}

const NO_WORKERS: &str = "replicas: null";
const WAIVER: &str =
    "class: {metadata: {annotations: {classnet.dev/waive: 'update-refused,create-only-changed'}}}";
const GREETING: &str = "variables: {greeting: {type: string, default: hello}}, patches: [{on: worker, path: /preKubeadmCommands/-, variable: greeting}]";

/// What runs, the edit, and what it does.
const EDITS: [(&str, &str, Verdict); 19] = [
    (
        "settings: {pods: 10.32.0.0/14}",
        "settings: {pods: 10.48.0.0/14, skipPhases.init: addon/kube-proxy}",
        Verdict::Nothing,
    ),
    ("", "replicas: 3", Verdict::Nothing),
    ("", "infrastructure: {region: other}", Verdict::Nothing),
    (
        "",
        "controlPlane: {clusterConfiguration: {dns: {imageRepository: images.example}}}, settings: {certSANs: kubernetes}",
        Verdict::Nothing,
    ),
    (
        "settings: null",
        "settings: {certSANs: a.example}",
        Verdict::Nothing,
    ),
    (
        GREETING,
        "variables: {greeting: {default: bye}}",
        Verdict::Nothing,
    ),
    (
        "templateApi: v1beta1",
        "templateApi: v1beta2",
        Verdict::Nothing,
    ),
    ("", "settings: {certSANs: a.example}", Verdict::ControlPlane),
    (
        "",
        "controlPlane: {preKubeadmCommands: [uptime]}",
        Verdict::ControlPlane,
    ),
    (
        "",
        "className: other, settings: {certSANs: a.example}",
        Verdict::ControlPlane,
    ),
    (NO_WORKERS, "version: v1.34.3", Verdict::ControlPlane),
    (
        "",
        "overrides: {skipPhases: {join: [preflight]}}",
        Verdict::Workers,
    ),
    (
        "",
        "worker: {preKubeadmCommands: [uptime]}",
        Verdict::Workers,
    ),
    (GREETING, "values: {greeting: bye}", Verdict::Workers),
    ("", "machine: {size: large}", Verdict::Both),
    ("", "pods: [10.64.0.0/16]", Verdict::Refused),
    (NO_WORKERS, "version: v1.35.0", Verdict::Refused),
    (
        "settings: {controlPlaneEndpoint: 192.0.2.10, certSANs: 127.0.0.1}",
        "settings: null",
        Verdict::Refused,
    ),
    (
        "settings: null",
        "controlPlane: {clusterConfiguration: {controlPlaneEndpoint: 192.0.2.10}}",
        Verdict::Refused,
    ),
];

#[test]
fn diff_foretells_what_the_controllers_do() {
    let judge = |(running, edit, expected): &(&str, &str, Verdict)| {
        let story = Story::shared(TESTED[1]);
        let (old, new) = (story.setup(running), story.setup(running).with(edit));
        let output = diff("-o json", &old.all(), &new.all());
        let replaces = &output.cluster()["replaces"];
        let foretold = if output.code == 1 {
            Verdict::Refused
        } else {
            Verdict::of(
                replaces["controlPlane"] == true,
                replaces["workers"] == json!(["md-0"]),
            )
        };

        story.create(&old);
        story.init_file("blue");
        story.wait_upgradable("blue");
        let [_, workers] = story.fingerprint("blue");
        // The waiver lets the controllers show a stall that classnet's webhook would prevent.
        let waiver = if *expected == Verdict::Refused {
            WAIVER
        } else {
            ""
        };
        story.apply_class(&new.with(waiver).class());
        let real = if story.try_apply(&[new.cluster()]).code == 0 {
            outcome(&story, &workers)
        } else {
            Verdict::Refused
        };
        assert_eq!((foretold, real), (*expected, *expected), "{edit}");
    };
    std::thread::scope(|scope| {
        for edits in EDITS.chunks(4) {
            scope.spawn(move || edits.iter().for_each(judge));
        }
    });
}

/// The control-plane manager itself says whether it is rolling machines out.
fn outcome(story: &Story, workers: &Value) -> Verdict {
    story.touch("blue");
    let is_refusal = |condition: &Value| {
        condition["message"]
            .as_str()
            .is_some_and(|message| message.contains("cannot be modified"))
    };
    let is_settled = |condition: &Value| {
        condition["status"] == "True"
            || condition["reason"] == "ClusterUpgrading"
            || is_refusal(condition)
    };
    if is_refusal(&story.wait_topology("blue", is_settled)) {
        return Verdict::Refused;
    }
    let is_rolling = eventually(|| {
        let control_plane = story.of("blue", "KubeadmControlPlane").remove(0);
        let condition = items(&control_plane["status"]["conditions"])
            .iter()
            .find(|condition| condition["type"] == "RollingOut")
            .ok_or("no condition")?;
        ensure(
            condition["observedGeneration"] == control_plane["metadata"]["generation"],
            condition,
        )
        .map(|()| condition["status"] == "True")
    });
    Verdict::of(is_rolling, story.fingerprint("blue")[1] != *workers)
}
