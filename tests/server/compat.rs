//! What `patches-v1` answers must never change, or an upgrade of classnet replaces machines.
//!
//! The files in `tests/compat` are only ever added to.

use serde_json::{Value, json};

use crate::support::cli::classnet;
use crate::support::fixtures::setup;
use crate::support::server::{PATCHES, Server};
use crate::support::{items, project, read, text};

#[test]
fn each_recorded_request_gets_its_exact_response() {
    let server = Server::standalone(&[]);
    let files = std::fs::read_dir(project("tests/compat/patches-v1"))
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string());
    let requests: Vec<_> = files
        .filter(|file| file.ends_with(".request.json"))
        .collect();
    assert!(requests.len() >= 10);
    for request in requests {
        let response = server
            .client
            .post(server.url(PATCHES))
            .body(read(&request))
            .send()
            .unwrap()
            .text()
            .unwrap();
        assert_eq!(
            response,
            read(request.replace(".request.", ".response.")).trim_end(),
            "{request}"
        );
    }
}

#[test]
fn a_stored_record_of_format_1_opens_whole() {
    let mut running = setup(
        "running: true, pods: [10.64.0.0/16, 'fd00:64::/56'], services: [10.96.0.0/16, 'fd00:96::/112'], domain: blue.example",
    );
    running.0["cluster"] = json!({"metadata": {"annotations": {"classnet.dev/record": read(project("tests/compat/record-v1.json"))}}});
    let plan = classnet("plan", &running.all()).ok().cluster();
    let values: Value = items(&plan["values"])
        .iter()
        .map(|it| {
            (
                text(&it["name"]),
                format!("{} from {}", text(&it["value"]), text(&it["origin"])),
            )
        })
        .collect();
    let expected = json!({
        "pods": "10.64.0.0/16, fd00:64::/56 from class setting podPool",
        "services": "10.96.0.0/16, fd00:96::/112 from spec.clusterNetwork",
        "dnsDomain": "blue.example from built-in default",
        "nodeMaskSize.ipv4": "25 from variable networking",
        "nodeMaskSize.ipv6": "64 from class setting nodeMaskSize.ipv6",
        "controlPlaneEndpoint": "192.0.2.10:6443 from variable networking",
        "skipPhases.init": "addon/kube-proxy from class setting skipPhases.init",
    });
    assert_eq!(values, expected);
    assert!(plan["patches"].to_string().contains("api.example.com"));
}
