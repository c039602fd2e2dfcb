//! What a change does to running Clusters, and the safe ways into and out of classnet.

mod adopt;
mod audit;
mod class_edit;
mod compare;
mod diff;
mod eject;
mod migrate;
mod pin;
mod procedure;
mod refusals;
mod review;
mod running;

pub use adopt::{adopt, adopt_in_files};
pub use audit::{Audit, PoolReport, audit};
pub use class_edit::{ClassEdit, ClusterImpact, ImpactedClusters, review_class, waive};
pub use compare::Change;
pub use diff::{Allow, ClusterDiff, Diff, Intent, LocatedChange, NewDefault, Status, diff};
pub use eject::{eject, eject_in_files};
pub use migrate::migrate;
pub use pin::{pin, pin_in_files};
pub use procedure::{Edit, Procedure, Repository, Step};
pub use review::{add_upgrade_obstacles, review_edit};
pub use running::take_running;
