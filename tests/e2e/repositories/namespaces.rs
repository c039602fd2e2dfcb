//! Files without a namespace, with a management cluster whose objects are outside `default`.

use crate::story::Story;
use crate::support::cli::stream;
use crate::support::repository::Repository;

on_each_capi!(file_without_namespace_stands_for_the_running_object);

fn file_without_namespace_stands_for_the_running_object(capi: &'static str) {
    let story = Story::shared(capi);
    // The names are unique in the shared management cluster.
    let setup =
        story.setup("name: no-namespace, className: no-namespace, templateName: no-namespace");
    story.create(&setup);
    let edited_class = setup.with("settings: {certSANs: api.corp.example}").class();
    let edited_template = setup.with("worker: {preKubeadmCommands: [uptime]}").class();
    let repository = Repository::new(&[
        ("class.yaml", &stream(&setup.class())),
        ("edited-class.yaml", &stream(&edited_class)),
        ("edited-template.yaml", &stream(&edited_template)),
        ("cluster.yaml", &stream(&[setup.cluster()])),
    ]);
    let kubeconfig = story.lab.kubeconfig();
    let run = |arguments: &str| {
        repository.run(&format!(
            "{arguments} -o json --kubeconfig {}",
            kubeconfig.display()
        ))
    };

    for name in ["check", "plan", "audit"] {
        let cluster = run(&format!("{name} cluster.yaml")).ok().cluster();
        assert_eq!(cluster["namespace"], story.namespace.as_str());
        assert_eq!(cluster["provisioned"], true);
    }
    for (old, new, expected_code) in [
        ("class.yaml", "class.yaml", 0),
        ("class.yaml", "edited-class.yaml", 1),
        ("class.yaml", "edited-template.yaml", 1),
        ("cluster.yaml", "cluster.yaml edited-class.yaml", 1),
    ] {
        let output = run(&format!("diff --fail-on rollout --old {old} --new {new}"));
        assert_eq!(output.code, expected_code, "{output:?}");
        assert_eq!(output.json()["clusters"].as_array().unwrap().len(), 1);
        assert_eq!(output.cluster()["status"] == "changed", expected_code == 1);
    }
}
