//! Files as people keep them.

mod namespaces;
mod secrets;
mod templates;

use serde_json::{Value, json};

use crate::support::cli::{Output, command, run, stream};
use crate::support::fixtures::setup;
use crate::support::{assert_has, project, read};

fn plan(bytes: impl AsRef<[u8]>) -> Output {
    run(&mut command("plan - -o json"), bytes.as_ref())
}

#[test]
fn every_way_of_saving_gives_the_same_plan() {
    let objects = setup("settings: {certSANs: a.example}, pods: [10.32.0.0/16], worker: {files: [{path: /a, content: \"a\\n---\\nb\\n\"}]}").all();
    let clean = stream(&objects);
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let unrelated = "---\napiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nspec: {topology: 3}\n---\n- op: add\n---\njust text\n";
    let exported = |mut object: Value| {
        json_patch::merge(
            &mut object,
            &json!({"metadata": {"namespace": "default", "resourceVersion": "1"}, "status": {"script": "${HOME}"}}),
        );
        object
    };
    let list = |items: Vec<Value>| json!({"apiVersion": "v1", "kind": "List", "items": items});
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        utf16,
        clean
            .replace("\n---\n", "\n\u{feff}--- # next\n\n---\n# nothing\n---\n")
            .into_bytes(),
        [b"# caf\xe9 ${UNSET}\n", clean.trim_end().as_bytes()].concat(),
        format!("%YAML 1.1\n{clean}...\n{unrelated}").into_bytes(),
        clean
            .replace(
                "    classRef:\n      name: small\n",
                "    <<: [&shared {classRef: {name: small}}, *shared]\n",
            )
            .into_bytes(),
        format!("{:#}", list(objects.clone()))
            .replace("  ", "\t")
            .into_bytes(),
        objects
            .iter()
            .map(Value::to_string)
            .collect::<String>()
            .into_bytes(),
        stream(&[list(objects.iter().cloned().map(exported).collect())]).into_bytes(),
        format!("{clean}{clean}").into_bytes(),
    ];
    let expected = plan(&clean).ok().out;
    for (number, variant) in variants.iter().enumerate() {
        assert_ne!(variant, clean.as_bytes());
        assert_eq!(plan(variant).ok().out, expected, "variant {number}");
    }
}

#[test]
fn a_folder_may_hold_a_class_of_another_namespace() {
    let folder = tempfile::tempdir().unwrap();
    let setup = setup(
        "settings: {dnsDomain: '{cluster}.{namespace}.example'}, cluster: {metadata: {namespace: team}, spec: {topology: {classRef: {namespace: platform}}}}",
    );
    let mut class = setup.class();
    class
        .iter_mut()
        .for_each(|object| object["metadata"]["namespace"] = "platform".into());
    for (file, content) in [
        ("a/class.YML", stream(&class)),
        ("b/c/blue.json", setup.cluster().to_string()),
        (".git/x.yaml", "[".into()),
        ("notes.md", "[".into()),
    ] {
        std::fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(file), content).unwrap();
    }
    assert_eq!(
        run(command("plan -o json").arg(folder.path()), b"")
            .ok()
            .cluster()["network"]["dnsDomain"],
        "blue.team.example"
    );
    assert_has(
        &run(command("plan").arg(folder.path().join("b")), b"").refused(),
        &["ClusterClass platform/small is missing"],
    );
}

#[test]
fn placeholders_come_from_the_environment_and_from_set() {
    let file = stream(
        &setup("name: '${NAME}', domain: '${DOMAIN:=a.example}', version: '${VERSION}'").all(),
    );
    assert_has(&plan(&file).ok().out, &["have no value: NAME, VERSION"]);
    let cluster = run(
        command("plan - -o json --set NAME=red").envs([("NAME", "blue"), ("VERSION", "v1.34.3")]),
        file.as_bytes(),
    )
    .ok()
    .cluster();
    assert_eq!(
        (&cluster["name"], &cluster["network"]["dnsDomain"]),
        (&json!("red"), &json!("a.example"))
    );
}

#[test]
fn what_cannot_be_read_is_named_with_its_place() {
    let cluster = read(project("clusterclass/docker/cluster.yaml"));
    let bomb = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, level| {
        format!("{text}a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)
    });
    let large_aliases = format!(
        "a: &a {}\nb: [{}]",
        "x".repeat(1 << 20),
        "*a,".repeat(10_000)
    );
    for (file, message) in [
        (
            "a: 1\n---\nb: 1\nc: [\n".into(),
            "<stdin>:4: this is not valid YAML",
        ),
        (
            cluster.replace("replicas: 2", "replicas: two"),
            "Cluster \"blue\": spec.topology.workers.machineDeployments[0].replicas",
        ),
        (
            cluster.replace("name: blue", "name: {{ .Release.Name }}"),
            "<stdin>:4: this is an unrendered Helm template",
        ),
        (
            cluster.replace("v1.34.3", "\"{{ .Values.version }}\""),
            "unrendered Helm template",
        ),
        (
            cluster.replace("v1.34.3", "${VERSION"),
            "<stdin>:8: this is not a placeholder",
        ),
        (String::new(), "there is no ClusterClass, and no Cluster"),
        (
            format!("a: {}", "[".repeat(100_000)),
            "limits on size and nesting",
        ),
        ("[".repeat(100_000), "limits on size and nesting"),
        (bomb, "limits on size and nesting"),
        (large_aliases, "limits on size and nesting"),
    ] {
        let output = plan(file);
        assert_eq!((output.code, output.out.as_str()), (2, ""), "{message}");
        assert_has(&output.err, &[message]);
    }
    assert_has(
        &run(&mut command("plan no-such.yaml"), b"").refused(),
        &["cannot read no-such.yaml"],
    );

    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(1025 << 20).unwrap();
    assert_has(
        &run(command("plan").arg(huge.path()), b"").refused(),
        &["limit of 1024 MiB"],
    );
}
