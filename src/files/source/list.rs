//! The items of a List, such as `kubectl get` prints, found without building the whole of it.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::capi::yaml;

/// The most that a List may have beside its items.
const MAX_FRAME: usize = 64 << 10;

/// Nothing unless the document is a List or an array.
pub fn json_items(document: &str) -> Option<Vec<Range<usize>>> {
    #[derive(Deserialize)]
    struct List<'a> {
        kind: String,
        #[serde(borrow)]
        items: Vec<&'a RawValue>,
    }
    let items = if document.trim_start().starts_with('[') {
        serde_json::from_str(document).ok()?
    } else {
        let list: List<'_> = serde_json::from_str(document).ok()?;
        list.kind.ends_with("List").then_some(list.items)?
    };
    let get_range = |item: &RawValue| document.substr_range(item.get()).map(Range::from);
    items.into_iter().map(get_range).collect()
}

/// Each item with its dash, so that it reads as a list of one. Nothing unless the document is a List in block style.
pub fn yaml_items(document: &str) -> Option<Vec<Range<usize>>> {
    const KEY: &str = "items:\n";
    let key = match document.starts_with(KEY) {
        true => 0,
        false => document.find("\nitems:\n")? + 1,
    };
    let mut starts = Vec::new();
    let mut dash_column = None;
    let mut end = key + KEY.len();
    for line in document[end..].split_inclusive('\n') {
        let content = line.trim_start_matches(' ');
        let column = line.len() - content.len();
        // An item that is read alone could not find an anchor in another.
        if is_alias(content) {
            return None;
        }
        if !content.starts_with(['\n', '#']) && column <= *dash_column.get_or_insert(column) {
            if dash_column != Some(column) || !(content.starts_with("- ") || content == "-\n") {
                break;
            }
            starts.push(end);
        }
        end += line.len();
    }
    if starts.is_empty() || !is_frame(&document[..key], &document[end..]) {
        return None;
    }
    starts.push(end);
    Some(
        starts
            .array_windows()
            .map(|&[start, end]| start..end)
            .collect(),
    )
}

/// Whether a line may have an alias as a value.
fn is_alias(line: &str) -> bool {
    let bytes = line.as_bytes();
    memchr::memchr_iter(b'*', bytes).any(|star| {
        let names_anchor = bytes.get(star + 1).is_some_and(u8::is_ascii_alphanumeric);
        let before = line[..star].trim_end_matches(' ');
        names_anchor && (before.is_empty() || before.ends_with([':', '-', '[', ',']))
    })
}

/// Whether what stands around the items is a List that has no others.
fn is_frame(head: &str, tail: &str) -> bool {
    if head.len() + tail.len() > MAX_FRAME {
        return false;
    }
    let frame = format!("{head}items: []\n{tail}");
    let Ok((Value::Object(fields), None)) =
        yaml::parse_noting_repeats(&frame, MAX_FRAME, MAX_FRAME)
    else {
        return false;
    };
    let kind = fields.get("kind").and_then(Value::as_str);
    kind.is_some_and(|kind| kind.ends_with("List"))
}
