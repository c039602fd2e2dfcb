//! A class or classnet's ExtensionConfig is created or edited.

use anyhow::Context;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::value::RawValue;

use super::impact::evaluate_edit;
use crate::capi::{self, Class, EXTENSION_NAME, ExtensionConfig, TemplateRef};
use crate::change::{ClassEdit, review_class, waive};
use crate::live::api::capi_resource;
use crate::live::dealer::cache::RunningClusters;
use crate::live::lookup::Templates;
use crate::live::{Api, Dealer, Lookup, in_time, off_thread};
use crate::network::settings::{RULE_PREFIX, Settings, overlay, use_of};
use crate::plan::CompiledClass;
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{self, Field, Finding, INVALID_SETTING, Occasion};

/// On the ExtensionConfig, the version of the chart that wrote it.
const VERSION_LABEL: &str = "app.kubernetes.io/version";
/// A class can be a hundred times as large as a Cluster.
const CLASS_PAGE_SIZE: u32 = 64;
/// How many classes an edit of the ExtensionConfig has in progress at once.
const MAX_CONCURRENT_CLASSES: usize = 16;

/// `old` is nothing for a create. The error says why the class could not be checked.
pub async fn class(
    api: &Api,
    dealer: &Dealer,
    new: Class,
    old: Option<Class>,
) -> Result<Vec<Finding>, String> {
    if new.classnet().is_none() && old.as_ref().is_none_or(|old| old.classnet().is_none()) {
        return Ok(Vec::new());
    }
    let waived = new.metadata.waived().to_owned();
    under_waiver(&waived, in_time(judge_class(api, dealer, new, old)).await)
}

/// The same for an ExtensionConfig. Its settings lie under those of every class that names classnet.
pub async fn extension_config(
    api: &Api,
    dealer: &Dealer,
    mut new: ExtensionConfig,
    old: Option<ExtensionConfig>,
) -> Result<Vec<Finding>, String> {
    let mut unknown = take_out_newer_settings(&mut new);
    let mut findings = judge_config(api, dealer, new, old).await?;
    findings.append(&mut unknown);
    Ok(findings)
}

/// While a chart is upgraded, the old pods judge settings that are meant for the new ones. The chart's schema knows those.
fn take_out_newer_settings(config: &mut ExtensionConfig) -> Vec<Finding> {
    let label = config.metadata.labels.get(VERSION_LABEL);
    let Some(version) = label.filter(|version| is_newer(version)) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    config.spec.settings.retain(|key, _| {
        let is_known = match key.strip_prefix(RULE_PREFIX) {
            Some(rule) => rules::find(rule).is_some(),
            None => use_of(key).is_some(),
        };
        if !is_known {
            let why =
                format!("it is meant for classnet {version}, and an older server has answered");
            findings.push(not_checked(&format!("the setting {key}"), &why));
        }
        is_known
    });
    findings
}

fn is_newer(version: &str) -> bool {
    let parse = |text| semver::Version::parse(text).ok();
    parse(version) > parse(env!("CARGO_PKG_VERSION"))
}

async fn judge_config(
    api: &Api,
    dealer: &Dealer,
    new: ExtensionConfig,
    old: Option<ExtensionConfig>,
) -> Result<Vec<Finding>, String> {
    let settings = &new.spec.settings;
    if new.metadata.name != EXTENSION_NAME
        || old
            .as_ref()
            .is_some_and(|old| old.spec.settings == *settings)
    {
        return Ok(Vec::new());
    }
    let mut findings = rules::check_shared_settings(settings);
    if let Some(old) = &old {
        rules::mark_known(
            &mut findings,
            &rules::check_shared_settings(&old.spec.settings),
        );
    }
    let mut findings = under_waiver(
        new.metadata.waived(),
        Ok(rules::judge(findings, Occasion::ClassEdit)),
    )?;
    // Before a create, running Clusters had the settings of an ExtensionConfig that is gone.
    if let Some(old) = old.filter(|_| !findings.iter().any(Finding::is_error)) {
        let of_classes = in_time(judge_settings(api, dealer, &old.spec.settings, settings)).await;
        findings.append(&mut under_waiver(new.metadata.waived(), of_classes)?);
    }
    Ok(findings)
}

/// An operator must be able to mend a class even when classnet cannot check it.
fn under_waiver(
    waived: &str,
    outcome: Result<Vec<Finding>, String>,
) -> Result<Vec<Finding>, String> {
    match outcome {
        Ok(mut findings) => {
            waive(&mut findings, waived);
            Ok(findings)
        }
        Err(why) if rules::waivers(waived).any(|name| name == NOT_EVALUATED.name) => {
            Ok(vec![not_checked("the edit", &why)])
        }
        Err(why) => Err(format!(
            "{why}. To go ahead unchecked, waive {}",
            NOT_EVALUATED.name
        )),
    }
}

fn not_checked(what: &str, why: &str) -> Finding {
    let mut finding = NOT_EVALUATED.finding(
        Field::class("spec"),
        format!("{what} was not checked: {why}"),
    );
    finding.fix("See with `classnet diff` what the edit does.");
    finding
}

async fn judge_class(
    api: &Api,
    dealer: &Dealer,
    new: Class,
    old: Option<Class>,
) -> anyhow::Result<Vec<Finding>> {
    let lookup = Lookup::new(api).await?;
    let Some(old) = old else {
        let new = lookup.compile_anyway(new).await??;
        return off_thread(move || review_class(None, &new)).await;
    };
    let ((), settings, mut before, mut after) = tokio::try_join!(
        dealer.synchronize_cache(lookup),
        lookup.settings(),
        all_templates(lookup, &old),
        all_templates(lookup, &new)
    )?;
    // A class may be applied before its new template, or after its old one was deleted.
    let is_new_lent = lend_control_plane(&mut after, &new, &before, &old);
    let is_old_lent = lend_control_plane(&mut before, &old, &after, &new);
    let old = compile(lookup, old, before, settings.clone()).await?;
    let new = compile(lookup, new, after, settings).await?;
    let edit = ClassEdit::new(old, new);
    let key = edit.class();
    let clusters = dealer
        .get_running_clusters(|class| *class == key)
        .remove(&key);
    let mut findings = Vec::new();
    if (is_new_lent || is_old_lent) && clusters.is_some() {
        findings.push(not_checked(
            "the change of the control plane's template",
            "one of the two is missing",
        ));
    }
    findings.append(
        &mut evaluate_edit(edit, clusters.unwrap_or_default(), ClassEdit::review_class).await?,
    );
    Ok(findings)
}

async fn judge_settings(
    api: &Api,
    dealer: &Dealer,
    old: &Settings,
    new: &Settings,
) -> anyhow::Result<Vec<Finding>> {
    let lookup = Lookup::new(api).await?;
    dealer.synchronize_cache(lookup).await?;
    let mut running = dealer.get_running_clusters(|_| true);
    let mut findings = Vec::new();
    let classes = api.list(&capi_resource(lookup.capi, "ClusterClass"));
    let mut pages = classes.with_page_size(CLASS_PAGE_SIZE);
    while let Some(page) = pages
        .next::<Box<RawValue>>()
        .await
        .context("cannot list the classes")?
    {
        let evaluations = page.into_iter().map(|raw| {
            let class = parse_class(&raw);
            let clusters = class
                .as_ref()
                .ok()
                .and_then(|class| running.remove(&class.metadata.key()));
            async move {
                evaluate_settings_edit(lookup, class?, clusters.unwrap_or_default(), old, new).await
            }
        });
        let page_findings = stream::iter(evaluations)
            .buffered(MAX_CONCURRENT_CLASSES)
            .boxed();
        findings.append(&mut page_findings.try_concat().await?);
    }
    Ok(findings)
}

fn parse_class(raw: &RawValue) -> anyhow::Result<Class> {
    capi::read(serde_json::from_str(raw.get())?).context("a class cannot be read")
}

/// The findings for one `class` when the ExtensionConfig's settings change from `old` to `new`.
async fn evaluate_settings_edit(
    lookup: Lookup<'_>,
    class: Class,
    clusters: RunningClusters,
    old: &Settings,
    new: &Settings,
) -> anyhow::Result<Vec<Finding>> {
    let entry = class.classnet();
    if entry.is_none_or(|(_, entry)| overlay(old, &entry.settings) == overlay(new, &entry.settings))
    {
        return Ok(Vec::new());
    }
    let key = class.metadata.key();
    let templates = all_templates(lookup, &class).await?;
    let before = compile(lookup, class.clone(), templates.clone(), old.clone()).await?;
    let after = compile(lookup, class, templates, new.clone()).await?;
    let edit = ClassEdit::new(before, after);
    let mut findings = evaluate_edit(edit, clusters, ClassEdit::review_class_changes).await?;
    // A bad setting has been said once, unless it stalls this class's Clusters.
    findings.retain(|finding| finding.rule != INVALID_SETTING.name || finding.stalls());
    for finding in &mut findings {
        finding.message = format!("in class {key}, {}", finding.message);
    }
    Ok(findings)
}

async fn all_templates(lookup: Lookup<'_>, class: &Class) -> anyhow::Result<Templates> {
    lookup
        .templates(class, class.templates().into_iter().collect())
        .await
}

/// Gives a class whose control-plane template is missing that of its other version. True if it did.
fn lend_control_plane(
    templates: &mut Templates,
    class: &Class,
    others: &Templates,
    other: &Class,
) -> bool {
    let ours = &class.spec.control_plane.template;
    let theirs = &other.spec.control_plane.template;
    match others.get(theirs) {
        Some(template) if !templates.contains_key(ours) && ours.kind == theirs.kind => {
            templates.insert(ours.clone(), template.clone());
            true
        }
        _ => false,
    }
}

async fn compile(
    lookup: Lookup<'_>,
    class: Class,
    templates: Templates,
    settings: Settings,
) -> anyhow::Result<CompiledClass> {
    let options = lookup.options(settings);
    let find = move |reference: &TemplateRef| {
        Some(
            templates
                .get(reference)
                .cloned()
                .unwrap_or_else(|| reference.stand_in()),
        )
    };
    Ok(off_thread(move || CompiledClass::new(class, find, options)).await??)
}
