//! The committed schema tables against the CRDs that the suite installs.

#[path = "../../../examples/schema-table/table.rs"]
mod table;

use crate::support::{project, read};
use crate::tools;

fn assert_table_matches_crds(capi: &str) {
    let generated = table::generate_table(&[tools::capi(capi)]).unwrap();
    let committed = read(project(&format!("src/capi/schema/tables/v{capi}.txt")));
    let diff = similar::TextDiff::from_lines(&committed, &generated);
    assert!(committed == generated, "v{capi}:\n{}", diff.unified_diff());
}

#[test]
fn tables_match_the_crds_of_the_built_managers() {
    for capi in ["1.10", "1.13", "1.14"] {
        assert_table_matches_crds(capi);
    }
}

#[test]
#[cfg_attr(not(has_managers), ignore = "needs CLASSNET_MANAGERS")]
fn v1_15_table_matches_the_crds_of_the_prebuilt_managers() {
    assert_table_matches_crds(tools::PREBUILT_CAPI);
}
