//! Consistent reads for one hook call or admission request.

use std::collections::BTreeMap;

use anyhow::Context;
use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::api::{Api, capi_resource, resource, unless};
use super::off_thread;
use crate::capi::{self, Capi, Class, Cluster, EXTENSION_NAME, ExtensionConfig, Key, TemplateRef};
use crate::distro;
use crate::neighbours::{Pools, reads_machine_template};
use crate::network::settings::Settings;
use crate::plan::{CompiledClass, Options, Purpose, Unusable};

/// Some of a class's templates.
pub type Templates = BTreeMap<TemplateRef, Value>;

/// A management cluster whose version of Cluster API is known.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub api: &'a Api,
    pub capi: Capi,
}

impl<'a> Lookup<'a> {
    /// Asks which Cluster API this is, which an upgrade can change at any time.
    pub async fn new(api: &'a Api) -> anyhow::Result<Self> {
        Ok(Self {
            api,
            capi: api.capi().await?,
        })
    }

    /// A Cluster as it is now.
    pub(super) async fn cluster(self, key: &Key) -> anyhow::Result<Option<Cluster>> {
        self.typed("Cluster", key).await
    }

    /// The class of a Cluster, if it has one and that exists.
    pub(super) async fn class_of(self, cluster: &Cluster) -> anyhow::Result<Option<Class>> {
        match cluster.class() {
            Some(key) => self.typed("ClusterClass", &key).await,
            None => Ok(None),
        }
    }

    /// classnet's ExtensionConfig, if that exists.
    pub(super) async fn config(self) -> anyhow::Result<Option<ExtensionConfig>> {
        let key = super::cluster_wide(EXTENSION_NAME);
        self.typed("ExtensionConfig", &key).await
    }

    /// Its settings.
    pub(super) async fn settings(self) -> anyhow::Result<Settings> {
        Ok(self.config().await?.unwrap_or_default().spec.settings)
    }

    /// Compiles a class with its templates.
    pub(super) async fn compile(
        self,
        class: Class,
    ) -> anyhow::Result<Result<CompiledClass, Unusable>> {
        self.compile_with(class, |_| None).await
    }

    /// The same with an empty stand-in for each template that is missing.
    pub(super) async fn compile_anyway(
        self,
        class: Class,
    ) -> anyhow::Result<Result<CompiledClass, Unusable>> {
        self.compile_with(class, |reference| Some(reference.stand_in()))
            .await
    }

    async fn compile_with(
        self,
        class: Class,
        missing: fn(&TemplateRef) -> Option<Value>,
    ) -> anyhow::Result<Result<CompiledClass, Unusable>> {
        // Any of them may name an address that the Cluster's ranges must avoid.
        let references = class.templates().into_iter().collect();
        let (settings, templates) =
            tokio::try_join!(self.settings(), self.templates(&class, references))?;
        let mut options = self.options(settings);
        // Listing the pools takes several calls, and most machines have none.
        if class
            .slots()
            .iter()
            .any(|slot| reads_machine_template(&slot.template.kind))
        {
            options.pools = self.pools().await?;
        }
        let find = move |reference: &TemplateRef| {
            templates
                .get(reference)
                .cloned()
                .or_else(|| missing(reference))
        };
        off_thread(move || CompiledClass::new(class, find, options)).await
    }

    pub(super) fn options(self, settings: Settings) -> Options {
        Options {
            purpose: Purpose::Server,
            capi: self.capi,
            settings,
            attach: false,
            standalone: false,
            pools: Pools::default(),
        }
    }

    /// Those of the templates that exist. Only one that classnet patches has to be readable.
    pub(super) async fn templates(
        self,
        class: &Class,
        wanted: Vec<&TemplateRef>,
    ) -> anyhow::Result<Templates> {
        let mut reads = Vec::new();
        for reference in wanted
            .into_iter()
            .filter(|reference| !reference.name.is_empty())
        {
            reads.push(async move {
                let tolerated: &[u16] = if is_patched(reference) { &[] } else { &[403] };
                let template = unless(tolerated, self.template(class, reference).await)?.flatten();
                anyhow::Ok(template.map(|template| (reference.clone(), template)))
            });
        }
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    pub(super) async fn template(
        self,
        class: &Class,
        reference: &TemplateRef,
    ) -> anyhow::Result<Option<Value>> {
        let key = Key::new(&class.metadata.namespace, &reference.name);
        self.api
            .get(&resource(&reference.api_version, &reference.kind), &key)
            .await
    }

    async fn typed<T: DeserializeOwned>(self, kind: &str, key: &Key) -> anyhow::Result<Option<T>> {
        let object = self.api.get(&capi_resource(self.capi, kind), key).await?;
        object
            .map(capi::read)
            .transpose()
            .with_context(|| format!("{kind} {key} cannot be read"))
    }
}

fn is_patched(reference: &TemplateRef) -> bool {
    distro::knows(&reference.api_version, &reference.kind)
}
