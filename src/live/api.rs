//! The few calls that classnet makes, on objects whose API version is known only at run time.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use futures_util::Stream;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GetParams, GroupVersionKind, ListParams, Patch,
    PatchParams, PostParams, WatchEvent, WatchParams,
};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::transport::{build_client, load_config};
use crate::capi::{ApiVersion, Capi, EXTENSION_NAME, Key};

const PAGE: u32 = 250;
/// The most bytes in one page of a workload cluster.
const MAX_WORKLOAD_ANSWER: usize = 64 << 20;
/// The timeout of each request of a command.
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(1);

/// The API server did not respond within this time.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the API server did not answer in time (timeout: {0:?})")]
pub struct RequestTimeout(pub Duration);

/// A client of the management cluster or, in `audit --running`, of a workload cluster.
#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    request_timeout: Duration,
}

/// A kind of object in one API version. kube's guess of the plural spares a call to discovery.
pub fn resource(api_version: &str, kind: &str) -> ApiResource {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}

/// One of Cluster API's own kinds, in the version that this release stores.
pub fn capi_resource(capi: Capi, kind: &str) -> ApiResource {
    let (group, oldest) = match kind {
        "ExtensionConfig" => ("runtime.", "v1alpha1"),
        "KubeadmControlPlane" => ("controlplane.", "v1beta1"),
        "IPAddress" | "IPAddressClaim" => ("ipam.", "v1beta1"),
        "ClusterResourceSet" => ("addons.", "v1beta1"),
        _ => ("", "v1beta1"),
    };
    let version = if capi == Capi::OLDEST {
        oldest
    } else {
        "v1beta2"
    };
    resource(&format!("{group}cluster.x-k8s.io/{version}"), kind)
}

/// Whether the API server answered with one of these status codes.
pub fn has_status(error: &anyhow::Error, codes: &[u16]) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if codes.contains(&status.code))
}

/// Turns an answer with one of these codes into nothing.
pub fn unless<T>(
    codes: &[u16],
    result: Result<T, impl Into<anyhow::Error>>,
) -> anyhow::Result<Option<T>> {
    match result.map_err(Into::into) {
        Ok(value) => Ok(Some(value)),
        Err(error) if has_status(&error, codes) => Ok(None),
        Err(error) => Err(error),
    }
}

impl Api {
    /// Finds credentials as kubectl does, or those of the pod. It makes no call.
    pub async fn connect(
        kubeconfig: Option<&Path>,
        context: Option<String>,
    ) -> anyhow::Result<Self> {
        let options = KubeConfigOptions {
            context,
            ..KubeConfigOptions::default()
        };
        let config = match kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
            Ok(kubeconfig) => load_config(kubeconfig, &options).await?,
            Err(_) if kubeconfig.is_none() && options.context.is_none() => {
                kube::Config::incluster()
                    .ok()
                    .context("there is no kubeconfig, and this is not a pod")?
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Self::from_client(build_client(config, usize::MAX)?))
    }

    /// A client of a workload cluster, whose answers may be anything.
    pub(super) fn of_workload(config: kube::Config) -> anyhow::Result<Self> {
        Ok(Self::from_client(build_client(
            config,
            MAX_WORKLOAD_ANSWER,
        )?))
    }

    fn from_client(client: kube::Client) -> Self {
        Self {
            client,
            request_timeout: DEFAULT_TIMEOUT,
        }
    }

    /// The namespace of the kubeconfig's context, which kubectl uses for an object without one.
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The same client with another timeout for each request.
    pub fn with_request_timeout(self, request_timeout: Duration) -> Self {
        Self {
            request_timeout,
            ..self
        }
    }

    /// Awaits `request` with the timeout, which includes retries and the response body. Every request goes through this.
    async fn send<T>(&self, request: impl Future<Output = kube::Result<T>>) -> anyhow::Result<T> {
        let response = tokio::time::timeout(self.request_timeout, request).await;
        Ok(response.or(Err(RequestTimeout(self.request_timeout)))??)
    }

    /// The oldest release if v1beta2 is not served, else the newest. The API shows no more than that.
    pub async fn capi(&self) -> anyhow::Result<Capi> {
        let request = Request::new("/apis").get("cluster.x-k8s.io", &GetParams::default())?;
        let group = unless(
            &[404],
            self.send(self.client.request::<Value>(request)).await,
        )?;
        let group = group.context("the API server does not have Cluster API")?;
        let mut served = group["versions"].as_array().into_iter().flatten();
        let has_v1beta2 = served.any(|served| served["version"] == "v1beta2");
        Ok(if has_v1beta2 {
            Capi::NEWEST.serving(ApiVersion::V1Beta2)
        } else {
            Capi::OLDEST
        })
    }

    /// A kind in the version that the API server prefers. Nothing if it has no such kind.
    pub(super) async fn discover(
        &self,
        group: &str,
        kind: &str,
    ) -> anyhow::Result<Option<ApiResource>> {
        let group = match self.send(kube::discovery::group(&self.client, group)).await {
            Err(error) if matches!(error.downcast_ref(), Some(kube::Error::Discovery(_))) => {
                return Ok(None);
            }
            found => found?,
        };
        let mut resources = group.resources_by_stability().into_iter();
        let preferred = group.recommended_kind(kind);
        Ok(preferred
            .or_else(|| resources.find(|(it, _)| it.kind == kind))
            .map(|(it, _)| it))
    }

    /// Fails only if the API server answers and refuses to list Clusters.
    pub async fn check_access(&self) -> anyhow::Result<()> {
        let list = async {
            let clusters = self.all(&capi_resource(self.capi().await?, "Cluster"));
            self.send(clusters.list(&ListParams::default().limit(1)))
                .await
        };
        match list.await {
            Err(error) if has_status(&error, &[401, 403]) => Err(error),
            _ => Ok(()),
        }
    }

    fn all(&self, resource: &ApiResource) -> kube::Api<DynamicObject> {
        kube::Api::all_with(self.client.clone(), resource)
    }

    /// Names come from requests and classes, so none may leave its path segment.
    fn around(
        &self,
        resource: &ApiResource,
        key: &Key,
    ) -> anyhow::Result<kube::Api<DynamicObject>> {
        for text in [
            &resource.group,
            &resource.version,
            &resource.plural,
            &key.namespace,
            &key.name,
        ] {
            let is_plain = text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
            anyhow::ensure!(
                is_plain && !text.starts_with('.'),
                "{text:?} is not a valid name"
            );
        }
        if key.namespace.is_empty() {
            return Ok(self.all(resource));
        }
        Ok(kube::Api::namespaced_with(
            self.client.clone(),
            &key.namespace,
            resource,
        ))
    }

    /// A consistent read; nothing if the object does not exist.
    pub(super) async fn get(
        &self,
        resource: &ApiResource,
        key: &Key,
    ) -> anyhow::Result<Option<Value>> {
        let object = unless(
            &[404],
            self.send(self.around(resource, key)?.get(&key.name)).await,
        )?;
        Ok(object.map(serde_json::to_value).transpose()?)
    }

    /// A consistent list of all namespaces.
    pub(super) fn list(&self, resource: &ApiResource) -> Pages<'_> {
        Pages {
            api: self,
            request: Request::new(self.all(resource).resource_url()),
            params: Some(ListParams::default().limit(PAGE)),
            version: String::new(),
        }
    }

    /// The same of one namespace, or of all if that is empty.
    pub(super) fn pages_in(
        &self,
        resource: &ApiResource,
        namespace: &str,
    ) -> anyhow::Result<Pages<'_>> {
        let key = Key {
            namespace: namespace.into(),
            name: String::new(),
        };
        let mut pages = self.list(resource);
        pages.request = Request::new(self.around(resource, &key)?.resource_url());
        Ok(pages)
    }

    /// All objects of those pages. None if the kind is not installed.
    pub(super) async fn list_in(
        &self,
        resource: &ApiResource,
        namespace: &str,
    ) -> anyhow::Result<Vec<Value>> {
        let mut pages = self.pages_in(resource, namespace)?;
        let mut objects = Vec::new();
        while let Some(page) = unless(&[404], pages.next().await)?.flatten() {
            objects.extend::<Vec<Value>>(page);
        }
        Ok(objects)
    }

    /// Deletes an object, if it exists.
    pub(super) async fn delete(&self, resource: &ApiResource, key: &Key) -> anyhow::Result<()> {
        let objects = self.around(resource, key)?;
        unless(
            &[404],
            self.send(objects.delete(&key.name, &DeleteParams::default()))
                .await,
        )?;
        Ok(())
    }

    pub(super) async fn watch<T: DeserializeOwned + Clone>(
        &self,
        resource: &ApiResource,
        version: &str,
        seconds: u32,
    ) -> anyhow::Result<impl Stream<Item = kube::Result<WatchEvent<T>>> + use<T>> {
        let request = Request::new(self.all(resource).resource_url());
        let request = request.watch(&WatchParams::default().timeout(seconds), version)?;
        self.send(self.client.request_events::<T>(request)).await
    }

    /// Merges `patch` into the object if that is still at `version`. False if it is not.
    pub(super) async fn patch(
        &self,
        resource: &ApiResource,
        key: &Key,
        version: &str,
        mut patch: Value,
    ) -> anyhow::Result<bool> {
        crate::json::put(&mut patch, &["metadata", "resourceVersion"], version.into());
        let params = PatchParams::apply(EXTENSION_NAME);
        let (objects, patch) = (self.around(resource, key)?, Patch::Merge(patch));
        let patched = self.send(objects.patch(&key.name, &params, &patch)).await;
        Ok(unless(&[409], patched)?.is_some())
    }

    /// Creates the object, or replaces it if it has a resource version. False if someone else was first.
    pub(super) async fn write(
        &self,
        resource: &ApiResource,
        key: &Key,
        object: &DynamicObject,
    ) -> anyhow::Result<bool> {
        let objects = self.around(resource, key)?;
        let params = PostParams::default();
        let written = match object.metadata.resource_version {
            Some(_) => unless(
                &[404, 409],
                self.send(objects.replace(&key.name, &params, object)).await,
            )?,
            None => unless(&[409], self.send(objects.create(&params, object)).await)?,
        };
        Ok(written.is_some())
    }

    /// Submits a SubjectAccessReview with this `spec`, and returns whether the access is allowed.
    pub(super) async fn review_access(&self, spec: Value) -> anyhow::Result<bool> {
        let reviews = resource("authorization.k8s.io/v1", "SubjectAccessReview");
        let mut review = DynamicObject::new("", &reviews).data(serde_json::json!({"spec": spec}));
        review.metadata.name = None;
        let review = self
            .send(self.all(&reviews).create(&PostParams::default(), &review))
            .await?;
        Ok(review.data["status"]["allowed"] == true)
    }
}

/// A list that is read page by page, into the caller's own type, so that a fleet is never in memory as JSON.
pub struct Pages<'a> {
    api: &'a Api,
    request: Request,
    /// Nothing after the last page.
    params: Option<ListParams>,
    /// The list's resource version, once a page has been read.
    pub version: String,
}

impl Pages<'_> {
    /// The same list with at most `page_size` objects in each page.
    pub fn with_page_size(mut self, page_size: u32) -> Self {
        self.params = self.params.map(|params| params.limit(page_size));
        self
    }

    pub async fn next<T: DeserializeOwned>(&mut self) -> anyhow::Result<Option<Vec<T>>> {
        #[derive(Deserialize)]
        struct Page<T> {
            metadata: kube::core::ListMeta,
            items: Option<Vec<T>>,
        }
        let Some(params) = self.params.take() else {
            return Ok(None);
        };
        let request = self.api.client.request(self.request.list(&params)?);
        let page: Page<T> = self.api.send(request).await?;
        self.version = page.metadata.resource_version.unwrap_or_default();
        let token = page.metadata.continue_.filter(|token| !token.is_empty());
        self.params = token.map(|token| params.continue_token(&token));
        Ok(Some(page.items.unwrap_or_default()))
    }
}

#[cfg(fuzzing)]
impl Api {
    /// A client whose every call fails, without a socket.
    pub fn down() -> Self {
        type Response = axum::http::Response<kube::client::Body>;
        let fail = |_| async { Err::<Response, _>(std::io::Error::other("down")) };
        Self::from_client(kube::Client::new(tower::service_fn(fail), "default"))
    }
}
