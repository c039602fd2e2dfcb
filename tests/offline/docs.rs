//! The docs say what the binary does.

use crate::support::cli::{command, run};
use crate::support::repository::Repository;
use crate::support::{assert_has, project, read};

#[test]
fn the_generated_pages_are_current() {
    for (page, arguments) in [
        ("rules", "explain -o markdown"),
        ("support", "support -o markdown"),
    ] {
        let is_current =
            run(&mut command(arguments), b"").ok().out == read(project(&format!("docs/{page}.md")));
        assert!(is_current, "run: cargo run -- {arguments} > docs/{page}.md");
    }
}

#[test]
fn the_readme_shows_the_real_plan() {
    let readme = read(project("README.md"));
    let arguments = readme
        .lines()
        .find_map(|line| line.strip_prefix("cargo run -- "))
        .unwrap()
        .split('#')
        .next()
        .unwrap();
    assert_has(&readme, &[&run(&mut command(arguments), b"").ok().out]);
}

#[test]
fn the_readme_shows_the_example_cluster_and_a_real_refusal() {
    let readme = read(project("README.md"));
    let cluster = read(project("clusterclass/docker/cluster.yaml"));
    let mistake = "  clusterNetwork: {pods: {cidrBlocks: [10.8.0.0/16]}}\n";
    let repository = Repository::new(&[
        (
            "class.yaml",
            &read(project("clusterclass/docker/class.yaml")),
        ),
        ("cluster.yaml", &format!("{cluster}{mistake}")),
    ]);
    let output = repository.run("check .").out;
    let (refusal, _) = output.split_once("\n   |\n   = note").unwrap();
    assert_has(&readme, &[&cluster, refusal]);
}

#[test]
fn the_readmes_first_command_is_clean_in_this_repository() {
    let output = run(&mut command("audit --attach ."), b"").ok();
    assert_eq!(output.err, "");
    assert!(
        output.out.ends_with("12 Clusters: 0 errors, 0 warnings\n"),
        "{}",
        output.out
    );
}

#[test]
fn the_example_classes_have_no_findings() {
    assert_eq!(
        run(&mut command("check clusterclass"), b"").ok().out,
        "12 Clusters: 0 errors, 0 warnings\n"
    );
    assert_eq!(
        run(
            &mut command("check --capi 1.10 clusterclass/docker-v1beta1"),
            b""
        )
        .ok()
        .out,
        "1 Cluster: 0 errors, 0 warnings\n"
    );
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    let kept = words.replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "");
    kept.replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere() {
    let pages = std::fs::read_dir(project("docs")).unwrap();
    let pages = pages.map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let link = regex::Regex::new(r"\]\(([^:#)]*)(?:#([^)]+))?\)").unwrap();
    let mut count = 0;
    for page in pages.chain([project("README.md")]) {
        for found in link.captures_iter(&read(&page)) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.parent().unwrap().join(path),
            };
            let has_heading = |wanted: regex::Match<'_>| {
                let text = read(&target);
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                headings.any(|heading| anchor(heading) == wanted.as_str())
            };
            let exists = target.exists() && found.get(2).is_none_or(has_heading);
            assert!(exists, "{} in {}", &found[0], page.display());
            count += 1;
        }
    }
    assert!(count > 100, "{count}");
}
