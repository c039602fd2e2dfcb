//! The add-ons that select a Cluster: their values for it, and what the rules make of those.

use serde_json::{Value, json};

use super::{Aspect, Plan};
use crate::capi::{ApiEndpoint, Cluster, LabelSelector, Role, Variable};
use crate::json::{put, text};
use crate::neighbours::addons::{Addon, CHART_PROXY, Place, Setting};
use crate::net::Range;
use crate::rules::{self, Basis, Facts};
use crate::text::list;
use crate::twin::ValuesTemplate;

/// What a template is shown while the provider has not picked the endpoint.
const UNKNOWN_HOST: &str = "endpoint.invalid";

/// A HelmChartProxy or a ClusterResourceSet, read once for all Clusters.
pub enum Installer {
    Chart(Box<Chart>),
    /// What its manifests install, and why some of them say nothing.
    Manifests(Vec<Addon>, Vec<String>),
}

/// A HelmChartProxy.
pub struct Chart {
    name: String,
    place: Place,
    /// Nothing for a chart that classnet does not know.
    template: Option<ValuesTemplate>,
    source: String,
}

impl Installer {
    /// That of a HelmChartProxy.
    pub fn of_chart_proxy(object: &Value) -> Self {
        let spec = &object["spec"];
        let name = text(&spec["chartName"]);
        Self::Chart(Box::new(Chart {
            name: name.into(),
            source: text(&spec["valuesTemplate"]).into(),
            place: Place {
                kind: CHART_PROXY,
                name: text(&object["metadata"]["name"]).into(),
                path: "spec.valuesTemplate".into(),
            },
            template: Addon::knows_chart(name)
                .then(|| ValuesTemplate::parse(text(&spec["valuesTemplate"]))),
        }))
    }

    /// The Clusters that either kind selects. An empty selector is all of them for a chart, and none for manifests.
    pub fn selector(object: &Value) -> Option<LabelSelector> {
        let selector = LabelSelector::of_object(&object["spec"]["clusterSelector"])?;
        (object["kind"] == CHART_PROXY || !selector.is_empty()).then_some(selector)
    }
}

impl Plan {
    /// Adds what these installers would give the Cluster. What cannot be read is unchecked.
    pub fn add_addons<'a>(
        &mut self,
        cluster: &Cluster,
        installers: impl IntoIterator<Item = &'a Installer>,
    ) {
        let mut addons = Vec::new();
        let mut gaps = Vec::new();
        let mut unknown = Vec::new();
        let mut fixed = Vec::new();
        let is_validated = self.is_validated();
        for installer in installers.into_iter().filter(|_| is_validated) {
            match installer {
                Installer::Manifests(found, unread) => {
                    fixed.extend(
                        found
                            .iter()
                            .flat_map(|it| &it.settings)
                            .flat_map(Setting::ranges),
                    );
                    addons.extend_from_slice(found);
                    gaps.extend_from_slice(unread);
                }
                Installer::Chart(chart) => match chart.addon(cluster, &self.facts) {
                    Ok(Some(addon)) => {
                        fixed.extend(chart.fixed_ranges(&addon));
                        addons.push(addon);
                    }
                    Ok(None) => unknown.push(&chart.name),
                    Err(why) => gaps.push(format!(
                        "{CHART_PROXY} {} cannot be rendered: {why}",
                        chart.place.name
                    )),
                },
            }
        }
        self.facts.fixed_addon_ranges = fixed;
        if !unknown.is_empty() {
            gaps.push(format!(
                "classnet does not know these charts: {}",
                list(unknown)
            ));
        }
        for Addon { place, unread, .. } in addons.iter().filter(|it| !it.unread.is_empty()) {
            gaps.push(format!(
                "{} {} has no value that can be read for {}",
                place.kind,
                place.name,
                list(unread)
            ));
        }
        if self.facts.context.basis == Basis::Spec && !addons.is_empty() {
            gaps = vec![
                "its add-ons cannot be compared with a network that its class has yet to give"
                    .into(),
            ];
        } else if !addons.is_empty() {
            let mut findings = rules::check_addons(&self.facts, &addons);
            for finding in &mut findings {
                finding.is_unsure = !self.is_exact && finding.rests_on_templates();
            }
            self.add(findings);
        }
        self.gaps
            .extend(gaps.into_iter().map(|why| Aspect::Addons.unchecked(why)));
    }
}

impl Chart {
    /// Those that the template spells out, or leaves at their defaults.
    fn fixed_ranges(&self, addon: &Addon) -> Vec<Range> {
        let mut fixed = Vec::new();
        for setting in &addon.settings {
            let is_fixed =
                |range: &Range| setting.is_default || self.source.contains(&range.to_string());
            fixed.extend(setting.ranges().into_iter().filter(is_fixed));
        }
        fixed
    }

    fn addon(&self, cluster: &Cluster, facts: &Facts) -> Result<Option<Addon>, String> {
        let Some(template) = &self.template else {
            return Ok(None);
        };
        let endpoint = match facts
            .endpoints()
            .pop()
            .filter(|_| facts.own_endpoint.is_some())
        {
            Some(own) => ApiEndpoint::from(&own),
            None => ApiEndpoint {
                host: UNKNOWN_HOST.into(),
                port: facts.topology.cluster.network.port().get().into(),
            },
        };
        let mut data = json!({});
        if template.reads("Cluster") {
            data["Cluster"] = cluster_object(cluster, facts);
        }
        for (key, role) in [
            ("ControlPlane", Role::ControlPlane),
            ("InfraCluster", Role::Infrastructure),
        ] {
            if let Some(item) = facts.topology.item(role).filter(|_| template.reads(key)) {
                data[key] = json!({"apiVersion": item.api_version(), "kind": item.kind().trim_end_matches("Template")});
                data[key]["metadata"] = json!({"name": cluster.metadata.name, "namespace": facts.topology.cluster.namespace});
                data[key]["spec"] = item.object["spec"]["template"]["spec"].clone();
            }
        }
        for key in ["Cluster", "InfraCluster"] {
            put(
                &mut data,
                &[key, "spec", "controlPlaneEndpoint"],
                endpoint.to_merge_patch(),
            );
        }
        Ok(Addon::of_chart(
            &self.name,
            template.render(&data)?,
            &self.place,
        ))
    }
}

/// The Cluster as it is once classnet and Cluster API have written it.
fn cluster_object(cluster: &Cluster, facts: &Facts) -> Value {
    let written = &facts.topology.cluster;
    let mut annotations = cluster.metadata.annotations.clone();
    written.published.write_to(&mut annotations);
    annotations.extend(
        written
            .record
            .clone()
            .map(|it| (crate::capi::RECORD_ANNOTATION.into(), it)),
    );
    let topology = &cluster.spec.topology;
    let mut variables = topology.variables.clone();
    for (name, value) in &facts.topology.variables {
        match variables.iter_mut().find(|it| it.name == *name) {
            Some(variable) => variable.value = value.clone(),
            None => variables.push(Variable::new(name.clone(), value.clone())),
        }
    }
    let class = cluster.class().map(|key| key.name);
    let fields = json!({
        "apiVersion": cluster.api_version,
        "kind": "Cluster",
        "metadata": {
            "name": written.name,
            "namespace": written.namespace,
            "labels": cluster.selected_labels(),
            "annotations": annotations,
        },
        "spec": {
            "clusterNetwork": written.network.to_merge_patch(),
            "topology": {
                "class": class,
                "classRef": {"name": class},
                "version": topology.version,
                "controlPlane": {"replicas": topology.control_plane.replicas},
                "variables": variables,
            },
        },
    });
    let mut object = json!({"spec": {"clusterNetwork": {}}});
    if let Some(port) = written.network.api_server_port {
        object["spec"]["clusterNetwork"]["apiServerPort"] = port.into();
    }
    // This leaves out what is null.
    json_patch::merge(&mut object, &fields);
    object
}
