//! `classnet diff`.

mod annotations;
mod markdown;
mod text;
mod words;

use std::path::PathBuf;

use anyhow::anyhow;

use super::FoundErrors;
use super::check::ensure_stdin_once;
use super::inputs::{Connection, Reading};
use super::output::{Page, counting, print_json, progress, warn};
use crate::capi::Capi;
use crate::change::{self, Allow, ClusterDiff, Intent, LocatedChange};
use crate::distro::Effect;
use crate::files::free_in_background;
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// The files that run now
    #[arg(long, required = true, num_args = 1.., value_name = "FILES")]
    old: Vec<PathBuf>,
    /// The files to apply. If they hold no Cluster, the old Clusters stay as they are, except
    /// under --fail-on removal
    #[arg(long, required = true, num_args = 1.., value_name = "FILES")]
    new: Vec<PathBuf>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    /// What else exits with 1. Repeat it, or use commas, for both
    #[arg(long, value_enum, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    /// What is meant, and does not fail: upgrade, for the rollouts of a new version, or
    /// NAMESPACE/NAME, for the rollouts and removals of that Cluster. It can be repeated
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<Allow>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FailOn {
    /// Any machine is replaced
    Rollout,
    /// A Cluster or a worker group is deleted
    Removal,
}

/// What `--fail-on` asks for.
#[derive(Clone, Copy)]
struct Gate {
    rollout: bool,
    removal: bool,
}

impl Gate {
    fn stops_change(self, cluster: &ClusterDiff, located: &LocatedChange) -> bool {
        let is_rollout = cluster.is_rollout(&located.change);
        let is_removal = located.change.effect == Effect::Deletes;
        !located.allowed && ((self.rollout && is_rollout) || (self.removal && is_removal))
    }

    fn stops(self, cluster: &ClusterDiff) -> bool {
        let mut changes = cluster.changes.iter();
        (self.removal && cluster.removes.cluster && !cluster.allowed)
            || changes.any(|change| self.stops_change(cluster, change))
    }
}

pub fn run(args: &Args, page: &mut Page) -> anyhow::Result<FoundErrors> {
    let gate = Gate {
        rollout: args.fail_on.contains(&FailOn::Rollout),
        removal: args.fail_on.contains(&FailOn::Removal),
    };
    ensure_stdin_once(&args.old, &args.new)?;
    let [mut old, mut new] = args.reading.inventories([&args.old, &args.new])?;
    let running = args.connection.running(&mut [&mut old, &mut new])?;
    let loses_all = !old.lacks_clusters() && new.lacks_clusters();
    let total = old.all_clusters().count().max(new.all_clusters().count());
    let bar = progress("Comparing", Some(total));
    let options = args
        .reading
        .options(running.as_ref().map_or(Capi::NEWEST, |it| it.capi));
    let intent = Intent {
        allow: args.allow.clone(),
        new_is_complete: gate.removal,
    };
    let live = running.as_ref().map(|it| &it.inventory);
    let diff = change::diff([old, new], live, &options, &intent, &counting(&bar));
    let (diff, sides) = diff.map_err(|why| anyhow!(why))?;
    bar.finish_and_clear();
    if diff.clusters.is_empty() {
        without_clusters(gate)?;
    }
    if gate.removal && loses_all {
        warn(
            "--new has no Cluster, so under --fail-on removal all count as removed; \
             if only classes change, add the Clusters to --new",
        );
    }
    for key in &diff.allowed_in_vain {
        warn(format!("--allow {key} matches no Cluster"));
    }
    match args.output {
        Format::Json => print_json(&diff)?,
        Format::Text => text::draw(page, &diff),
        Format::Github => annotations::write(page, &diff, gate),
        Format::Markdown => markdown::write(page, &diff),
    }
    let stopped = diff.clusters.iter().filter(|it| gate.stops(it)).count();
    if stopped > 0 && args.output == Format::Text {
        page.line(format!(
            "--fail-on stops the change to {}",
            count(stopped, "Cluster")
        ));
    }
    let fails = diff.has_errors() || stopped > 0;
    free_in_background((diff, sides));
    Ok(fails)
}

/// A gate that could never fail refuses to run.
fn without_clusters(gate: Gate) -> anyhow::Result<()> {
    let why = "there is no Cluster, so only the classes were checked; \
               add the running Clusters to --old, or name the management cluster";
    anyhow::ensure!(
        !gate.rollout,
        "--fail-on rollout cannot see a rollout: {why}"
    );
    anyhow::ensure!(
        !gate.removal,
        "--fail-on removal cannot see a removal: {why}"
    );
    warn(why);
    Ok(())
}
