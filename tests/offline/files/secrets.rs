//! Values from the environment and from Flux's Secrets never reach the output.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::cli::{Output, command, run, stream};
use crate::support::fixtures::{Setup, setup};
use crate::support::repository::Repository;
use crate::support::{assert_has, items, text};

/// It is a valid name, domain and label value, so only the type of its field keeps it from being printed.
const MARKER: &str = "marker7q2z";
const ROTATED_MARKER: &str = "rotated5k8w";

/// The version makes the file a template.
const BASE: &str = "version: '${VERSION:=v1.34.3}', variables: {password: {type: string}}, values: {password: '${TOKEN}'}";
const VALID_FIELDS: &str = r#"
    controlPlane: {
        preKubeadmCommands: ['login ${TOKEN} HOST'],
        files: [{path: /auth, content: "host = HOST\npassword = ${TOKEN}\n"}],
        clusterConfiguration: {apiServer: {extraArgs: [{name: oidc-client-id, value: '${TOKEN:1}'}]}}},
    machine: {auth: '${TOKEN^^}', image: HOST},
    class: {metadata: {annotations: {note: '${TOKEN}'}}},
    patches: [{'on': controlPlane, path: /postKubeadmCommands,
        template: '["{{ .password | b64enc }}", "{{ .password | upper }}", "HOST"]'}]"#;
/// Each causes a finding or an error that would quote the value.
const INVALID_FIELDS: [&str; 4] = [
    "pods: ['${TOKEN}'], values: {skipPhases: {join: ['${TOKEN}']}}, variables: {password: {enum: [a]}},
     settings: {proxy.http: 'http://user:${TOKEN}@proxy.example'}, cluster: {metadata: {labels: {'${TOKEN}!': a}}}",
    "patches: [{'on': controlPlane, path: /files, template: '{{ fail (.password | upper) }}'}]",
    "replicas: '${TOKEN}'",
    "name: '${TOKEN^^}'",
];

#[derive(Clone, Copy, Debug)]
enum Origin {
    Environment,
    SecretStringData,
    SecretData,
    /// A parent Kustomization passes the value of its Secret on in `substitute`.
    ParentSecret,
}

const ORIGINS: [Origin; 4] = [
    Origin::Environment,
    Origin::SecretStringData,
    Origin::SecretData,
    Origin::ParentSecret,
];

fn create_setup(host: &str) -> Setup {
    setup(BASE).with(&VALID_FIELDS.replace("HOST", host))
}

/// Writes the directory `side`, in which `origin` gives `secret` to `${TOKEN}`.
fn write_side(repository: &Repository, side: &str, setup: &Setup, origin: Origin, secret: &str) {
    repository.write(&format!("{side}/clusters/all.yaml"), stream(&setup.all()));
    let create_kustomization = |path: &str, post_build| {
        json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
            "metadata": {"name": path}, "spec": {"path": path, "postBuild": post_build}})
    };
    let mut store = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "values"}});
    let mut path = "clusters";
    match origin {
        Origin::Environment => return,
        Origin::SecretStringData => store["stringData"]["TOKEN"] = secret.into(),
        Origin::SecretData => store["data"]["TOKEN"] = BASE64_STANDARD.encode(secret).into(),
        Origin::ParentSecret => {
            store["stringData"]["OUTER"] = secret.into();
            let child = create_kustomization(path, json!({"substitute": {"TOKEN": "${OUTER}"}}));
            repository.write(&format!("{side}/children/flux.yaml"), stream(&[child]));
            path = "children";
        }
    }
    let post_build = json!({"substituteFrom": [{"kind": "Secret", "name": "values"}]});
    repository.write(
        &format!("{side}/flux.yaml"),
        stream(&[create_kustomization(path, post_build), store]),
    );
}

fn run_with_secret(repository: &Repository, arguments: &str, origin: Origin) -> Output {
    let mut classnet = command(arguments);
    if let Origin::Environment = origin {
        classnet.env("TOKEN", MARKER);
    }
    run(classnet.current_dir(repository.path()), b"")
}

/// Whether `output` has a marker, a part of one, or one that a Go template transformed.
fn contains_marker(output: &Output) -> bool {
    let printed = format!("{}{}", output.out, output.err);
    [MARKER, ROTATED_MARKER].iter().any(|marker| {
        printed.to_lowercase().contains(&marker[1..])
            || printed.contains(&BASE64_STANDARD.encode(marker))
    })
}

/// Returns a command line for each command and output format that the help lists.
fn list_invocations() -> Vec<String> {
    let help = run(&mut command("--help"), b"").ok().out;
    let commands = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let names = regex::Regex::new(r"(?m)^  (\S+)").unwrap();
    let formats = regex::Regex::new(r"(?s)--output <.*?\[possible\s+values:([^\]]*)\]").unwrap();
    let mut invocations = Vec::new();
    for name in names
        .captures_iter(commands)
        .map(|groups| groups[1].to_owned())
    {
        let help = run(&mut command(&format!("help {name}")), b"").ok().out;
        if !help.contains("--set <") {
            continue;
        }
        let variants: &[&str] = match name.as_str() {
            "diff" => &["--old old --new new"],
            "check" => &["new", "new --baseline old"],
            "plan" => &["new", "new --pin"],
            "render" => &["new", "new --kubeadm"],
            _ => &["new"],
        };
        for format in formats.captures(&help).unwrap()[1].split(',') {
            invocations.extend(
                variants
                    .iter()
                    .map(|variant| format!("{name} {variant} -o {}", format.trim())),
            );
        }
    }
    invocations
}

#[test]
fn no_command_prints_a_sensitive_value_in_any_format() {
    let invocations = list_invocations();
    for expected in [
        "audit new -o html",
        "check new -o sarif",
        "diff --old old --new new -o markdown",
        "eject new -o json",
    ] {
        assert!(
            invocations.iter().any(|invocation| invocation == expected),
            "{invocations:?}"
        );
    }
    let valid = ORIGINS.map(|origin| (origin, ""));
    let invalid = ORIGINS.into_iter().zip(INVALID_FIELDS);
    for (origin, fields) in valid.into_iter().chain(invalid) {
        let repository = Repository::new(&[]);
        write_side(
            &repository,
            "old",
            &create_setup("a.example"),
            origin,
            ROTATED_MARKER,
        );
        write_side(
            &repository,
            "new",
            &create_setup("b.example").with(fields),
            origin,
            MARKER,
        );
        for invocation in &invocations {
            let output = run_with_secret(&repository, invocation, origin);
            assert!(
                !contains_marker(&output),
                "{origin:?} {invocation}: {output:?}"
            );
            if invocation.starts_with("check new -o") {
                assert_eq!(
                    output.code == 0,
                    fields.is_empty(),
                    "{origin:?} {fields}: {output:?}"
                );
            }
        }
        if fields.is_empty() {
            let shown = run_with_secret(&repository, "render new --show-secrets", origin).ok();
            assert!(contains_marker(&shown), "{origin:?}");
            assert_has(
                &shown.out,
                &[
                    MARKER,
                    &MARKER.to_uppercase(),
                    &BASE64_STANDARD.encode(MARKER),
                ],
            );
            let masked = run_with_secret(&repository, "render new", origin).ok();
            assert_has(&masked.out, &["login ${TOKEN} b.example", "<sensitive>"]);
        }
    }
}

#[test]
fn rotated_secret_is_a_rollout_and_unchanged_secret_is_not() {
    for origin in [
        Origin::SecretStringData,
        Origin::SecretData,
        Origin::ParentSecret,
    ] {
        for (old_secret, expected_code) in [(MARKER, 0), (ROTATED_MARKER, 1)] {
            let repository = Repository::new(&[]);
            let setup = setup(BASE).with("worker: {preKubeadmCommands: ['login ${TOKEN}']}");
            write_side(&repository, "old", &setup, origin, old_secret);
            write_side(&repository, "new", &setup, origin, MARKER);
            let output = repository.run("diff --old old --new new --fail-on rollout");
            assert_eq!(output.code, expected_code, "{output:?}");
            assert!(!contains_marker(&output), "{output:?}");
            if expected_code == 1 {
                assert_has(&output.out, &["workers md-0 are replaced", "${TOKEN}"]);
            }
        }
    }
}

#[test]
fn export_is_compared_with_the_sensitive_value_and_does_not_disclose_it() {
    let repository = Repository::new(&[]);
    let export = stream(&create_setup("a.example").all())
        .replace("${TOKEN}", MARKER)
        .replace("${TOKEN:1}", &MARKER[1..])
        .replace("${TOKEN^^}", &MARKER.to_uppercase());
    repository.write("export.yaml", export);
    for (host, expected_status) in [("a.example", "unchanged"), ("b.example", "changed")] {
        write_side(
            &repository,
            "new",
            &create_setup(host),
            Origin::Environment,
            MARKER,
        );
        let output = run_with_secret(
            &repository,
            "diff --old export.yaml --new new -o json",
            Origin::Environment,
        );
        assert_eq!(output.cluster()["status"], expected_status, "{output:?}");
        assert!(!contains_marker(&output), "{output:?}");
    }
}

#[test]
fn rules_validate_the_sensitive_value_itself() {
    let file = stream(
        &setup(BASE)
            .with("variables: {password: {pattern: '^[a-z]+[0-9]$'}}")
            .all(),
    );
    for (secret, expected_errors) in [("valid1", &[][..]), ("1invalid", &["variable-invalid"])] {
        let output = run(
            command("check - -o json").env("TOKEN", secret),
            file.as_bytes(),
        );
        assert_eq!(output.rules("error"), expected_errors);
        assert!(!output.out.contains(secret), "{output:?}");
    }
}

#[test]
fn value_is_printed_only_if_it_parses_as_the_type_of_its_field() {
    let fields = "name: '${NAME}', version: '${VERSION}', pods: ['${PODS}'], domain: '${DOMAIN}',
        machine: {password: '${ADDRESS}', pin: '${PIN}', user: '${USER}'}";
    let printed = [
        ("NAME", "red"),
        ("VERSION", "v1.33.9"),
        ("PODS", "10.50.0.0/16"),
        ("DOMAIN", "red.example"),
    ];
    let masked = [
        ("ADDRESS", "192.0.2.77"),
        ("PIN", "904417"),
        ("USER", "operator"),
    ];
    let file = stream(&setup(fields).all());
    let output = ["plan -", "render -", "render --kubeadm -"]
        .map(|arguments| {
            run(
                command(arguments).envs(printed).envs(masked),
                file.as_bytes(),
            )
            .ok()
            .out
        })
        .concat();
    assert_has(&output, &printed.map(|(_, value)| value));
    for (name, value) in masked {
        assert!(
            !output.contains(value) && output.contains(&format!("${{{name}}}")),
            "{output}"
        );
    }
}

#[test]
fn value_that_breaks_the_yaml_stops_the_gate_and_is_not_printed() {
    let file = stream(&setup("version: VALUE").all()).replace("VALUE", "${TOKEN}");
    for secret in [
        "*MARKER",
        "!MARKER [",
        "{MARKER: 1, MARKER: 2}",
        "a\nMARKER",
    ] {
        let mut check = command("check -");
        let output = run(
            check.env("TOKEN", secret.replace("MARKER", MARKER)),
            file.as_bytes(),
        );
        assert!(output.code == 2 && !contains_marker(&output), "{output:?}");
        assert_has(&output.err, &["${TOKEN}"]);
    }
}

#[test]
fn snippet_does_not_quote_a_secret_on_the_same_line() {
    let mut objects = setup("pods: [10.96.0.0/16]").all();
    objects.push(json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"TOKEN": MARKER}}));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let output = run(&mut command("check -"), list.to_string().as_bytes());
    assert!(output.code == 1 && !contains_marker(&output), "{output:?}");
}

#[test]
fn password_in_a_url_is_masked_in_snippets_and_diffs() {
    let repository = Repository::new(&[]);
    let url = format!("http://user:{MARKER}@proxy.example");
    let fields = format!(
        "settings: {{proxy.http: '{url}'}}, worker: {{preKubeadmCommands: ['export HTTP_PROXY={url}']}}"
    );
    repository.write("old.yaml", stream(&setup("").all()));
    repository.write("new.yaml", stream(&setup(&fields).all()));
    for arguments in ["check new.yaml", "diff --old old.yaml --new new.yaml"] {
        let output = repository.run(arguments);
        assert!(!contains_marker(&output), "{output:?}");
        assert_has(&output.out, &["http://user:**********@proxy.example"]);
    }
    let findings = repository.run("check new.yaml -o json").cluster();
    assert!(
        items(&findings["findings"])
            .iter()
            .all(|finding| !text(&finding["message"]).contains(MARKER))
    );
}
