//! A slip in a fixture fails its test.

use crate::support::fixtures::setup;

#[test]
#[should_panic(expected = "unknown field `pod`")]
fn an_unknown_key_fails() {
    setup("pod: [10.32.0.0/14]");
}

#[test]
#[should_panic(expected = "unknown field `setings`")]
fn an_unknown_key_fails_where_it_only_removes() {
    setup("setings: null");
}

#[test]
#[should_panic(expected = "unknown field `value`")]
fn an_unknown_key_fails_where_it_is_set_directly() {
    let mut setup = setup("");
    setup.0["value"] = "a".into();
    setup.cluster();
}

#[test]
#[should_panic(expected = "unknown field `iff`")]
fn an_unknown_key_of_a_short_patch_fails() {
    setup("patches: [{on: worker, path: /format, value: ignition, iff: 'false'}]");
}

#[test]
#[should_panic(expected = "unknown field `externel`")]
fn an_unknown_key_of_a_whole_patch_fails() {
    setup("laterPatches: [{name: images, externel: {}}]");
}

#[test]
#[should_panic(expected = "unknown variant `workers`")]
fn an_unknown_target_of_a_patch_fails() {
    setup("patches: [{on: workers, path: /format, value: ignition}]");
}
