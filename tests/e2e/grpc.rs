//! The gRPC API, through the real grpcurl.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::cli::{self, Output, run, stream};
use crate::support::fixtures::setup;
use crate::support::process::free_port;
use crate::support::server::Server;
use crate::support::{assert_has, items, text};
use crate::tools;

struct Planner(Server, String);

impl Planner {
    fn start() -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        Self(
            Server::standalone(&["--grpc-listen", &address, "--client-ca=tls/ca.crt"]),
            address,
        )
    }

    fn grpcurl(&self, flags: &str, rest: &str, input: &str) -> Output {
        let mut grpcurl = Command::new(tools::conda("grpcurl", "grpcurl"));
        grpcurl
            .env_clear()
            .current_dir(self.0.tls())
            .arg("-cacert=ca.crt")
            .args(flags.split_whitespace())
            .arg(&self.1);
        run(grpcurl.args(rest.split_whitespace()), input.as_bytes())
    }

    fn call(&self, method: &str, request: &Value) -> Output {
        self.grpcurl(
            "-cert=tls.crt -key=tls.key -emit-defaults -d @",
            &format!("classnet.v1.Planner/{method}"),
            &request.to_string(),
        )
    }
}

/// Protobuf's JSON, in the spelling of the command line's.
fn as_printed(key: &str, value: &Value) -> Value {
    match (key, value) {
        (_, Value::Array(all)) => all.iter().map(|item| as_printed("", item)).collect(),
        (_, Value::Object(fields)) => {
            let fields = fields
                .iter()
                .map(|(key, field)| (key.trim_suffix("Value"), as_printed(key, field)));
            fields
                .filter(|(_, field)| !field.is_null() && *field != "" && *field != json!([]))
                .collect()
        }
        ("patch" | "oldValue" | "newValue", Value::String(json)) => {
            serde_json::from_str(json).unwrap()
        }
        ("severity" | "status" | "effect", Value::String(name)) => name
            .split_once('_')
            .map_or(&**name, |(_, name)| name)
            .replace('_', "")
            .to_lowercase()
            .into(),
        _ => value.clone(),
    }
}

fn documents(objects: &[Value]) -> Value {
    json!([{"name": "<stdin>", "content": stream(objects)}])
}

#[test]
fn grpcurl_finds_the_service_and_gets_the_command_lines_answers() {
    let planner = Planner::start();
    assert_has(
        &planner
            .grpcurl("-cert=tls.crt -key=tls.key", "list", "")
            .ok()
            .out,
        &["classnet.v1.Planner", "grpc.health.v1.Health"],
    );
    assert_has(
        &planner
            .grpcurl(
                "-cert=tls.crt -key=tls.key",
                "grpc.health.v1.Health/Check",
                "",
            )
            .ok()
            .out,
        &["SERVING"],
    );
    assert_has(
        &planner.grpcurl("", "list", "").refused(),
        &["Unauthenticated"],
    );

    let old = setup("settings: {certSANs: a.example}, pods: [10.96.0.0/14], domain: '${DOMAIN}'");
    let new = old.with("settings: {certSANs: b.example}, replicas: 2");
    let options =
        json!({"placeholders": {"DOMAIN": "a.example"}, "settings": {"nodes": "192.0.2.0/24"}});
    let flags = "--set DOMAIN=a.example --setting nodes=192.0.2.0/24";
    let request = json!({"documents": documents(&old.all()), "options": options});
    let sound = old.with("pods: [10.32.0.0/14]");
    let change = json!({"oldDocuments": documents(&sound.all()), "newDocuments": documents(&new.all()), "options": options});
    for (method, request, printed) in [
        (
            "Plan",
            &request,
            cli::classnet(&format!("plan {flags}"), &old.all()),
        ),
        (
            "Check",
            &request,
            cli::classnet(&format!("check {flags}"), &old.all()),
        ),
        (
            "Diff",
            &change,
            cli::diff(&format!("-o json {flags}"), &sound.all(), &new.all()),
        ),
        (
            "ListRules",
            &json!({}),
            run(&mut cli::command("explain -o json"), b""),
        ),
    ] {
        assert_has(&printed.out, &["pod-service-overlap"]);
        assert_eq!(
            as_printed("", &planner.call(method, request).ok().json()),
            as_printed("", &printed.json()),
            "{method}"
        );
    }
}

#[test]
fn a_request_gets_nothing_from_the_server_and_cannot_hold_it_up() {
    let planner = Planner::start();
    let check = |content: &str| {
        planner.call(
            "Check",
            &json!({"documents": [{"name": "/etc/passwd", "content": content}]}),
        )
    };
    assert_has(
        &check(&stream(&setup("domain: '${PATH}'").all())).ok().out,
        &["have no value: PATH"],
    );
    assert_has(
        &check("a: [").refused(),
        &["InvalidArgument", "/etc/passwd:1: this is not valid YAML"],
    );
    assert_has(&check(&"#".repeat(5 << 20)).refused(), &["OutOfRange"]);
    let reads_environment = setup(
        r#"patches: [{on: worker, path: /preKubeadmCommands/-, template: '{{ env "PATH" }}'}]"#,
    );
    assert_has(
        text(&check(&stream(&reads_environment.all())).ok().cluster()["findings"][0]["message"]),
        &["template function env"],
    );

    // Minutes of work. The deadline is sent by hand, since grpcurl would give up by itself.
    let slow = setup(
        "patches: [{on: worker, path: /preKubeadmCommands/-, template: 'a{{ range 200000 }}{{ end }}'}]",
    );
    let clusters = (0..1000).map(|number| slow.with(&format!("name: cluster-{number}")).cluster());
    let field = |number: u8, bytes: &[u8]| {
        let mut encoded = vec![number << 3 | 2];
        prost::encode_length_delimiter(bytes.len(), &mut encoded).unwrap();
        [&encoded, bytes].concat()
    };
    let message = field(
        1,
        &field(
            2,
            stream(&slow.class().into_iter().chain(clusters).collect::<Vec<_>>()).as_bytes(),
        ),
    );
    let call = planner
        .0
        .client
        .post(format!("https://{}/classnet.v1.Planner/Check", planner.1))
        .header("content-type", "application/grpc");
    let call = call.header("grpc-timeout", "2S").body(
        [
            &[0][..],
            &u32::try_from(message.len()).unwrap().to_be_bytes(),
            &message,
        ]
        .concat(),
    );
    std::thread::scope(|scope| {
        let heavy = scope.spawn(|| call.send().unwrap());
        while !heavy.is_finished() {
            assert_eq!(
                items(&planner.0.call("discovery", &json!({}))["handlers"]).len(),
                3
            );
        }
        assert_eq!(heavy.join().unwrap().headers()["grpc-status"], "4");
    });
    // The work stopped with its deadline, or this would wait behind it until its own.
    check(&stream(&setup("").all())).ok();
}

#[test]
fn call_with_many_worker_groups_is_rejected_within_the_charts_memory_limit() {
    const MEMORY_LIMIT_MIB: f64 = 128.0;
    let planner = Planner::start();
    let class =
        setup("settings: {skipPhases.join: preflight, proxy.https: 'http://proxy.example:3128'}");
    let create_documents = |cluster_count, group_count| {
        let groups =
            (0..group_count).map(|index| json!({"class": "worker", "name": format!("md-{index}")}));
        let mut objects = class.class();
        for index in 0..cluster_count {
            let cluster = objects.push_mut(class.with(&format!("name: c-{index}")).cluster());
            cluster["spec"]["topology"]["workers"]["machineDeployments"] = groups.clone().collect();
        }
        documents(&objects)
    };
    let fleet = create_documents(200, 200);
    for (method, request, expected) in [
        (
            "Plan",
            json!({"documents": fleet}),
            "estimated size of the report",
        ),
        (
            "Diff",
            json!({"oldDocuments": create_documents(30, 200), "newDocuments": create_documents(1, 1)}),
            "6000 worker groups",
        ),
        (
            "Check",
            json!({"documents": create_documents(1, 1001)}),
            "1001 worker groups",
        ),
    ] {
        assert_has(&planner.call(method, &request).refused(), &[expected]);
    }
    let peak = planner.0.process.peak_memory();
    println!("peak memory: {peak} MiB");
    assert!(peak < MEMORY_LIMIT_MIB, "{peak} MiB");
    planner
        .call("Plan", &json!({"documents": create_documents(1, 200)}))
        .ok();
}
