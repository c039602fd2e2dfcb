use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::capi::yaml;

fn values() -> BTreeMap<String, String> {
    let values = [("A", "one"), ("LIST", "[1, 2]"), ("EMPTY", "")];
    BTreeMap::from(values.map(|(name, value)| (name.into(), value.into())))
}

/// Applies a merge patch to the last document.
fn patched_bytes(bytes: &[u8], patch: &Value) -> Result<Vec<u8>, String> {
    let values = values();
    let mut source = Source::new("f".into(), bytes);
    source.fill(&values, Limits::FILES).unwrap();
    let (start, old) = document_values(&source).unwrap().pop_last().unwrap();
    let mut new = old.clone();
    json_patch::merge(&mut new, patch);
    let place = Place {
        source: 0,
        bytes: start..source.text().len(),
        item: None,
    };
    rewrite(
        &source,
        bytes,
        Some(&values),
        &[Revision { place, old, new }],
    )
}

fn patched(text: &str, patch: &str) -> Result<String, String> {
    let patch = yaml::parse_within(patch, 1000, 1000).unwrap();
    patched_bytes(text.as_bytes(), &patch).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[track_caller]
fn assert_edits(cases: &[[&str; 3]]) {
    for [text, patch, expected] in cases {
        assert_eq!(patched(text, patch).as_deref(), Ok(*expected), "{text}");
    }
}

#[test]
fn block_style_keeps_its_comments_and_its_indentation() {
    assert_edits(&[
        [
            "z:\n    y: 1 # é\n    # more\n# end\n",
            "{z: {x: {w: 2}}, a: [1]}",
            "z:\n    y: 1 # é\n    x:\n        w: 2\n    # more\na:\n- 1\n# end\n",
        ],
        [
            "l:\n  # b\n  - name: b # c\n\n  # d\n  - name: d\n",
            "l: [{name: a, k: [1]}, {name: b}, {name: c}, {name: d}]",
            "l:\n  - name: a\n    k:\n      - 1\n  # b\n  - name: b # c\n  - name: c\n\n  # d\n  - name: d\n",
        ],
        [
            "l:\n- name: a\n  v: 1\n# b\n- v: 2\n  name: b\nm: 1\n",
            "l: [{name: b}]",
            "l:\n# b\n- name: b\nm: 1\n",
        ],
        [
            "a: # none\nb: {} # empty\nc: ~\nd: 'x' # y\ne: \"x\"\nf:\n",
            "{a: {k: v}, b: {k: 'on'}, c: [1], d: z, e: z, f: 1}",
            "a: # none\n  k: v\nb: # empty\n  k: \"on\"\nc:\n- 1\nd: 'z' # y\ne: \"z\"\nf: 1\n",
        ],
        ["a: |\n  # x\n\n# y\n", "b: 1", "a: |\n  # x\nb: 1\n\n# y\n"],
        ["a: |+\n  x\n\n", "b: 1", "a: |+\n  x\n\nb: 1\n"],
        ["a: >-\n  x\n  y\nb: 1\n", "a: z", "a: z\nb: 1\n"],
        [
            "a: 1\n---\n# b\nb: 'x'  # y",
            "c: 2",
            "a: 1\n---\n# b\nb: 'x'  # y\nc: 2",
        ],
        ["a: &a [1]\nb: *a\n", "c: 1", "a: &a [1]\nb: *a\nc: 1\n"],
        ["a: &a\n- 1\n...\n", "a: [1, 2]", "a: &a\n- 1\n- 2\n...\n"],
    ]);
}

#[test]
fn brackets_and_json_keep_their_layout() {
    assert_edits(&[
        [
            "a: {b: 1, c: [1, 2, 3] } # d\ne: [ ] # f\n",
            "{a: {b: null, c: [0, 1], d: {e: 'f:g'}}, z: 1}",
            "a: {c: [0, 1], d: {e: \"f:g\"} } # d\ne: [ ] # f\nz: 1\n",
        ],
        [
            "a: [\n  1, # one\n  2,\n]\n",
            "a: [1]",
            "a: [\n  1, # one\n]\n",
        ],
        [
            "{\n\t\"b\": {},\n\t\"a\": 1\n}\n",
            "{a: null, b: {c: [d]}, e: f}",
            "{\n\t\"b\": {\n\t\t\"c\": [\n\t\t\t\"d\"\n\t\t]\n\t},\n\t\"e\": \"f\"\n}\n",
        ],
        [r#"{"a":[1]}"#, "{a: [1, {b: c}]}", r#"{"a":[1,{"b":"c"}]}"#],
    ]);
}

#[test]
fn placeholders_stay() {
    assert_edits(&[
        [
            "a: ${A} # ${NONE}\nb: [x${EMPTY}]\nc: ${LIST}\n${EMPTY}\n",
            "{b: [x, z], d: '${A}'}",
            "a: ${A} # ${NONE}\nb: [x${EMPTY}, z]\nc: ${LIST}\nd: \"$${A}\"\n${EMPTY}\n",
        ],
        ["a: ${A}\nb:\n  c: ${A}\n", "b: null", "a: ${A}\n"],
    ]);
}

#[test]
fn line_endings_and_encodings_stay() {
    let before = "\u{feff}a: é\r\n\u{feff}---\nb: 1\r\nc: 2\r\n";
    let after = "\u{feff}a: é\r\n\u{feff}---\nb: 1\r\nd:\r\n- 3\r\n";
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let patch = json!({"c": null, "d": [3]});
        assert_eq!(patched_bytes(&encode(before), &patch), Ok(encode(after)));
    }
    assert_eq!(
        patched_bytes(b"a: 1 # \xe9\n", &json!({"b": 1})),
        Err("f: it is not UTF-8 or UTF-16".into())
    );
}

#[test]
fn what_is_shared_or_filled_in_is_refused_with_its_line() {
    for [text, patch, line, cause] in [
        ["a: &a {k: 1}\nb: *a\n", "a: {k: 2}", "f:1:", "anchor"],
        ["a: &a {k: 1}\nb: *a\n", "b: {k: 2}", "f:2:", "anchor"],
        ["a: {k: &k 1}\nb: *k\n", "a: null", "f:1:", "anchor"],
        [
            "a: &a {k: 1}\nb:\n  <<: *a\n",
            "b: {k: 2}",
            "f:3:",
            "anchor",
        ],
        ["z: 1\na: x-${A}\n", "a: two", "f:2:", "placeholder"],
        ["z: 1\na: ${LIST}\n", "a: [1, 2, 3]", "f:2:", "placeholder"],
        ["z: 1\na: ${LIST}\n", "a: null", "f:2:", "placeholder"],
    ] {
        let why = patched(text, patch).unwrap_err();
        assert!(why.starts_with(line) && why.contains(cause), "{why}");
    }
}

#[test]
fn an_edit_that_reads_back_wrongly_is_refused() {
    // Without its own key the map would take the merged one.
    let why = patched("a: &a {k: 1}\nb: {<<: *a, k: 2, l: 3}\n", "b: {k: null}").unwrap_err();
    assert!(why.contains("would not read as intended"), "{why}");
}

fn any_object() -> impl Strategy<Value = Value> {
    let texts =
        prop::sample::select(&["", "a", "no", "1", "a: b", "'\"", "x\ny\n", "# é", "-"][..]);
    let leaf = prop_oneof![(0..3).prop_map(Value::from), texts.prop_map(Value::from)];
    let object = |inner| btree_map("name|a|b", inner, 0..4).prop_map(Value::from_iter);
    let value = leaf.prop_recursive(4, 32, 4, move |inner| {
        let item = prop_oneof![(0..3).prop_map(Value::from), object(inner.clone())];
        prop_oneof![vec(item, 0..4).prop_map(Value::from), object(inner)]
    });
    value.prop_map(|spec| json!({"kind": "K", "spec": spec}))
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, cases: 2000, ..Default::default() })]

    /// `rewrite` itself compares what it reads back, so it is enough that it does not refuse.
    #[test]
    fn any_edit_of_a_plain_document_can_be_made(old in any_object(), new in any_object()) {
        for text in [yaml::print(&old).unwrap(), format!("{old:#}"), old.to_string()] {
            let result = patched_bytes(text.as_bytes(), &merge_patch(&old, &new));
            prop_assert!(result.is_ok(), "{result:?}\n{text}");
        }
    }
}
