//! What classnet must deliver to a Cluster's templates now, from a hook request alone.

use std::collections::BTreeSet;

use super::settings::{BadSetting, Use};
use super::{
    Command, Defaults, Direct, Input, Mode, Network, Phase, Preset, Problem, Proxy, Reader, Record,
    Source, Sourced, Stated, resolve,
};
use crate::capi::{Capi, ClusterBuiltin, RECORD_ANNOTATION, Topology};
use crate::net::{Endpoint, San};

/// The values that the patches deliver.
#[derive(Clone, Debug)]
pub struct Desired {
    pub stated: Stated,
    pub record: Record,
    /// False for a Cluster that predates classnet, which gets only what its variables say.
    pub takes_defaults: bool,
    /// The record's values, if there is one.
    pub network: Network,
    pub cert_sans: Vec<Sourced<San>>,
    /// For items to which no variable gives a list.
    pub default_join: Vec<Phase>,
    /// With its whole list. Nothing if the machines use none.
    pub proxy: Option<Sourced<Proxy>>,
}

impl Desired {
    /// Reads what it can. `obstacles` says whether that is enough to patch.
    pub fn new(
        topology: &Topology,
        defaults: &Defaults,
        record: Record,
        preset: impl FnOnce() -> Preset,
    ) -> Self {
        let cluster = &topology.cluster;
        let mut stated = Stated::read(topology, defaults);
        let takes_defaults = !record.is_absent() || defaults.mode == Mode::Always;
        let network = match record.known() {
            Some(delivered) => delivered.network.clone(),
            None if takes_defaults => {
                let mut resolved = resolve(&stated, &preset(), defaults, cluster, &[]);
                stated.problems.append(&mut resolved.problems);
                if resolved.network.origin(Input::Endpoint) == Some(Source::Template) {
                    resolved.network.clear(Input::Endpoint);
                }
                resolved.network
            }
            None => stated.spec.clone().or(stated.variable.clone()),
        };
        let mut cert_sans = Vec::new();
        let mut default_join = Vec::new();
        if takes_defaults {
            let mut class = Reader::new(Source::Class, &mut stated.problems);
            for pattern in &defaults.cert_sans {
                cert_sans.extend(class.one(Input::CertSans, &pattern.expand(cluster)));
            }
            default_join = defaults.join_phases.clone().unwrap_or_default();
        }
        for san in stated.cert_sans.iter().flatten() {
            cert_sans.push(Source::Variable.gives(san.clone()));
        }
        let mut desired = Self {
            stated,
            record,
            takes_defaults,
            network,
            cert_sans,
            default_join,
            proxy: None,
        };
        desired.proxy = desired.proxy_in_force(cluster, defaults);
        desired
    }

    /// The variable's over the class's. The list is the one that was fixed at creation, since a limit such as
    /// `nodes` may change without replacing machines.
    fn proxy_in_force(
        &self,
        cluster: &ClusterBuiltin,
        defaults: &Defaults,
    ) -> Option<Sourced<Proxy>> {
        let delivered = self.record.known();
        let own = self.stated.proxy.as_ref();
        let base = match delivered.and_then(|it| it.proxy.as_ref()) {
            Some(frozen) => frozen.clone(),
            None => {
                let class = (delivered.is_none() && self.takes_defaults).then_some(&defaults.proxy);
                if own.is_none() && !class.is_some_and(Proxy::is_set) {
                    return None;
                }
                let own_host = delivered.and_then(|it| it.cluster_host.as_ref());
                let no_proxy = match &cluster.published.no_proxy {
                    Some(text) => Direct::split(text),
                    None => Direct::basics(&self.network, own_host),
                };
                class.unwrap_or(&Proxy::default()).over(Proxy {
                    no_proxy,
                    ..Proxy::default()
                })
            }
        };
        let source = if own.is_some() {
            Source::Variable
        } else {
            Source::Class
        };
        let proxy = own.unwrap_or(&Proxy::default()).over(base);
        proxy.is_set().then(|| source.gives(proxy))
    }

    /// The Cluster's endpoint, if the infrastructure cluster gets that from classnet.
    pub fn pool_endpoint(&self) -> Option<&Sourced<Endpoint>> {
        self.record.known()?.pool_endpoint.as_ref()
    }

    /// The phases that an item's machines skip, and who asked for that.
    pub fn phases(&self, command: Command, item: usize) -> Sourced<&[Phase]> {
        match command {
            Command::Init => match &self.network.init_phases {
                Some(phases) => phases.origin.gives(&phases.value),
                None => Source::Class.gives(&[]),
            },
            Command::Join => match self.stated.join_phases(item) {
                Some(phases) => Source::Variable.gives(phases),
                None => Source::Class.gives(&self.default_join),
            },
        }
    }

    /// Whether the patches need a value that cannot be read.
    pub fn needs_value(&self, problem: &Problem, capi: Capi) -> bool {
        let is_classnets = matches!(problem.source, Source::Variable | Source::Class);
        if !is_classnets || problem.unknown_field.is_some() {
            return false;
        }
        let is_frozen = self.record.known().is_some();
        match problem.input {
            Input::Nodes => false,
            Input::Networking
            | Input::SkipPhases
            | Input::CertSans
            | Input::Proxy
            | Input::Phases(Command::Join) => true,
            Input::IpFamily => !is_frozen && self.takes_defaults,
            Input::Pods | Input::Services | Input::DnsDomain => {
                !is_frozen && capi.reads_template_networking()
            }
            _ => !is_frozen,
        }
    }

    /// Whether the patches need a setting that is malformed or misspelt. Without it they could replace machines.
    ///
    /// A standalone server has no webhook that would speak of a bad default, so it insists on them all.
    pub fn needs_setting(&self, setting: &BadSetting, is_standalone: bool) -> bool {
        let is_frozen = self.record.known().is_some();
        match setting.meant_for {
            Use::Checks => false,
            _ if is_standalone => true,
            Use::Creation => !is_frozen && self.takes_defaults,
            Use::Mode => !is_frozen,
            Use::CertSans => self.takes_defaults,
            Use::JoinPhases => self.takes_defaults && self.stated.join.is_none(),
            Use::VariableNames => true,
        }
    }

    /// All that the patches need and cannot read, as messages.
    pub fn obstacles(&self, defaults: &Defaults, capi: Capi, is_standalone: bool) -> Vec<String> {
        let mut obstacles = Vec::new();
        for setting in &defaults.errors {
            if self.needs_setting(setting, is_standalone) {
                obstacles.push(setting.to_string());
            }
        }
        if let Record::Unreadable(why) = &self.record {
            obstacles.push(format!(
                "the annotation {RECORD_ANNOTATION} cannot be read: {why}"
            ));
        }
        // Sorted, because items arrive in any order and a message that changes causes another reconcile.
        let mut values = BTreeSet::new();
        for problem in &self.stated.problems {
            if self.needs_value(problem, capi) {
                let place = place_of(problem, defaults);
                values.insert(format!(
                    "{place}: {} is not valid: {}",
                    problem.text, problem.why
                ));
            }
        }
        obstacles.extend(values);
        obstacles
    }
}

fn place_of(problem: &Problem, defaults: &Defaults) -> String {
    let key = problem.input.key();
    if problem.source == Source::Class {
        return format!("setting {key}");
    }
    match problem.input {
        Input::Networking | Input::SkipPhases | Input::Phases(_) => {
            format!("variable {}", defaults.variable_name(key))
        }
        _ => format!("variable {}.{key}", defaults.variable_name("networking")),
    }
}
