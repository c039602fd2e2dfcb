//! The commands of `docs/tutorial.md`, with the output that it shows.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::add_cert_manager_kinds;
use crate::lab::{Lab, TESTED};
use crate::support::cli::{CLASSNET, Output, run};
use crate::support::{assert_has, project, read};
use crate::tools;

/// The comment before a block for which a lab has no Docker.
const NEEDS_DOCKER: &str = "<!-- needs Docker -->";
/// The comment before a block that must fail.
const FAILS: &str = "<!-- fails -->";

/// A block of commands.
struct Step<'a> {
    comment: &'a str,
    commands: &'a str,
    /// The lines of the `text` block that follows it, without those that say `...`.
    output: Vec<&'a str>,
}

fn steps(page: &str) -> Vec<Step<'_>> {
    let mut steps: Vec<Step<'_>> = Vec::new();
    let parts: Vec<_> = page.split("```").collect();
    for pair in parts.as_chunks::<2>().0 {
        let (prose, (language, code)) = (pair[0], pair[1].split_once('\n').unwrap());
        match language {
            "sh" => steps.push(Step {
                comment: prose.trim_end().lines().last().unwrap_or_default(),
                commands: code,
                output: Vec::new(),
            }),
            "text" => {
                let lines = code.lines().map(str::trim).filter(|line| *line != "...");
                steps.last_mut().unwrap().output = lines.collect();
            }
            _ => {}
        }
    }
    steps
}

fn shell(lab: &Lab, commands: &str) -> Output {
    let helm = tools::helm();
    let script = format!("PATH=$0:$PATH\n{commands}");
    let mut shell = lab.command("sh");
    run(
        shell.args(["-ec", &script]).arg(helm.parent().unwrap()),
        b"",
    )
}

/// As cert-manager and kubelet.
fn start_what_helm_installed(lab: &Lab) {
    lab.add_certificate("classnet-tls");
    let path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/classnet";
    let mut webhooks = lab
        .request(reqwest::Method::GET, path, &json!(null))
        .unwrap();
    for webhook in webhooks["webhooks"].as_array_mut().unwrap() {
        webhook["clientConfig"]["caBundle"] = lab.pki.bundle().into();
    }
    lab.request(reqwest::Method::PUT, path, &webhooks).unwrap();
    lab.run_pod(CLASSNET);
}

#[test]
fn the_tutorial_does_what_it_says() {
    let lab = Lab::new("tutorial", TESTED[1]);
    add_cert_manager_kinds(&lab);
    lab.add_chart(&project("deploy/chart"), "deploy/chart");
    symlink(project("clusterclass"), lab.folder.join("clusterclass")).unwrap();

    let page = read(project("docs/tutorial.md"));
    let mut steps = steps(&page);
    steps.retain(|step| step.comment != NEEDS_DOCKER);
    assert!(steps.iter().filter(|it| !it.output.is_empty()).count() >= 5);
    for step in steps {
        let Output { code, out, err } = shell(&lab, step.commands);
        let printed = out + &err;
        assert_eq!(
            code != 0,
            step.comment == FAILS,
            "{}{printed}",
            step.commands
        );
        assert_has(&printed, &step.output);
        if step.commands.starts_with("helm install") {
            start_what_helm_installed(&lab);
        }
    }
}
