//! The methods of the service, and the thread that does their work.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::oneshot;
use tonic::{Request, Response, Status};

use super::limits::{MAX_GROUPS_IN_DIFF, ReportSize, check_group_count};
use super::proto::planner_server::Planner;
use super::{MAX_MESSAGE, convert, proto};
use crate::capi::Capi;
use crate::files::report::{ClusterReport, Report};
use crate::files::{self, Inventory, Limits, Source, Workspace};
use crate::plan::{Options, Plan, Purpose};
use crate::server::Shared;
use crate::{change, rules};

const LIMITS: Limits = Limits {
    bytes: 2 * MAX_MESSAGE,
    values_per_document: 100_000,
    values: 400_000,
};

pub struct Service {
    worker: rayon::ThreadPool,
    shared: Arc<Shared>,
}

/// Whether the caller is still waiting.
type Wanted<'a> = &'a (dyn Fn() -> bool + Sync);

impl Service {
    pub(super) fn new(shared: Arc<Shared>) -> anyhow::Result<Self> {
        // One thread does all the work, so the hooks keep the others however heavy the calls are.
        let worker = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .stack_size(8 << 20)
            // Without a handler a panic ends the process. With one, it fails only its call.
            .panic_handler(|_| {})
            .build()?;
        Ok(Self { worker, shared })
    }

    async fn work<T: Send + 'static>(
        &self,
        method: &'static str,
        work: impl FnOnce(Wanted<'_>) -> Result<T, String> + Send + 'static,
    ) -> Result<Response<T>, Status> {
        let start = Instant::now();
        let (sender, receiver) = oneshot::channel();
        self.worker.spawn_fifo(move || {
            if !sender.is_closed() {
                let result = work(&|| !sender.is_closed());
                sender.send(result).ok();
            }
        });
        let result = receiver
            .await
            .map_err(|_| Status::internal("the call failed"))?;
        let outcome = if result.is_ok() { "ok" } else { "failed" };
        self.shared
            .metrics
            .count_request(method, outcome, start.elapsed());
        result.map(Response::new).map_err(Status::invalid_argument)
    }
}

fn read_documents(
    documents: Vec<proto::Document>,
    options: &proto::Options,
) -> Result<Inventory, String> {
    let mut sources = Vec::new();
    for (index, document) in documents.into_iter().enumerate() {
        let mut name = document.name;
        if name.is_empty() {
            name = format!("documents[{index}]");
        }
        sources.push(Source::new(name, document.content.as_bytes()));
    }
    if options.no_placeholders {
        return files::read(sources, None, LIMITS);
    }
    let values = BTreeMap::from_iter(options.placeholders.clone());
    files::read(sources, Some(&values), LIMITS)
}

fn read_options(options: &proto::Options) -> Result<Options, String> {
    let capi = if options.capi.is_empty() {
        Capi::NEWEST
    } else {
        options.capi.parse()?
    };
    Ok(Options {
        purpose: Purpose::Offline,
        capi,
        settings: options.settings.clone().into_iter().collect(),
        attach: options.attach,
        standalone: options.standalone,
        pools: Default::default(),
    })
}

fn report(
    documents: Vec<proto::Document>,
    asked: Option<proto::Options>,
    judge: fn(Plan) -> ClusterReport,
    is_wanted: Wanted<'_>,
) -> Result<Report, String> {
    let asked = asked.unwrap_or_default();
    let options = read_options(&asked)?;
    let inventory = read_documents(documents, &asked)?;
    check_group_count(&inventory, usize::MAX).map_err(|error| error.to_string())?;
    let workspace = Workspace::new(inventory, options);
    workspace.ensure_complete()?;
    let size = ReportSize::default();
    let judge_and_measure = |plan| {
        let report = judge(plan);
        size.add_cluster(&report);
        report
    };
    let should_continue = || is_wanted() && size.check_limit().is_ok();
    let report = Report::of(&workspace, &judge_and_measure, &should_continue);
    size.check_limit().map_err(|error| error.to_string())?;
    Ok(report)
}

#[tonic::async_trait]
impl Planner for Service {
    async fn plan(
        &self,
        request: Request<proto::PlanRequest>,
    ) -> Result<Response<proto::PlanResponse>, Status> {
        let proto::PlanRequest { documents, options } = request.into_inner();
        let plan = move |is_wanted: Wanted<'_>| {
            let report = report(documents, options, ClusterReport::planned, is_wanted)?;
            Ok(proto::PlanResponse {
                clusters: convert::all(report.clusters),
                classes: convert::all(report.classes),
                skipped: convert::all(report.skipped),
            })
        };
        self.work("Plan", plan).await
    }

    async fn check(
        &self,
        request: Request<proto::CheckRequest>,
    ) -> Result<Response<proto::CheckResponse>, Status> {
        let proto::CheckRequest { documents, options } = request.into_inner();
        let check = move |is_wanted: Wanted<'_>| {
            let report = report(documents, options, ClusterReport::checked, is_wanted)?;
            Ok(proto::CheckResponse {
                clusters: convert::all(report.clusters),
                classes: convert::all(report.classes),
                skipped: convert::all(report.skipped),
            })
        };
        self.work("Check", check).await
    }

    async fn diff(
        &self,
        request: Request<proto::DiffRequest>,
    ) -> Result<Response<proto::DiffResponse>, Status> {
        let request = request.into_inner();
        let diff = move |is_wanted: Wanted<'_>| {
            let asked = request.options.unwrap_or_default();
            let options = read_options(&asked)?;
            let old = read_documents(request.old_documents, &asked)?;
            let new = read_documents(request.new_documents, &asked)?;
            for side in [&old, &new] {
                check_group_count(side, MAX_GROUPS_IN_DIFF).map_err(|error| error.to_string())?;
            }
            let mut intent = change::Intent {
                allow: Vec::new(),
                new_is_complete: request.new_is_complete,
            };
            for text in &request.allow {
                let allow = text.parse().map_err(|why| format!("allow {text:?}: {why}"));
                intent.allow.push(allow?);
            }
            let (diff, sides) = change::diff([old, new], None, &options, &intent, is_wanted)?;
            files::free_in_background(sides);
            Ok(diff.into())
        };
        self.work("Diff", diff).await
    }

    async fn list_rules(
        &self,
        _: Request<proto::ListRulesRequest>,
    ) -> Result<Response<proto::ListRulesResponse>, Status> {
        Ok(Response::new(proto::ListRulesResponse {
            rules: convert::all(rules::all()),
        }))
    }
}
