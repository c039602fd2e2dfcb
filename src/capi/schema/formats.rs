//! The formats of strings. They are Kubernetes', and differ from JSON Schema's of the same name.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::capi::Capi;

/// For each format, what the whole text must match. `allows` has the rest of its test.
const PATTERNS: &[(&str, &str)] = &[
    ("bsonobjectid", "[[:xdigit:]]{24}"),
    (
        "byte",
        "([[:alnum:]+/]{4})*[[:alnum:]+/]{2}([[:alnum:]+/]{2}|[[:alnum:]+/]=|==)",
    ),
    (
        "creditcard",
        "4[0-9]{12}([0-9]{3})?|(5[1-5]|65)[0-9]{14}|6011[0-9]{12}|3[47][0-9]{13}\
         |(30[0-5]|3[68][0-9]|2131|1800|35[0-9]{3})[0-9]{11}",
    ),
    ("date", "[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    (
        "datetime",
        "(?i)[0-9-]{10}t([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?(z|[+-][0-9]{2}:[0-9]{2})(t.*)?",
    ),
    // Go's own syntax, or any text that has a number with a unit in it.
    (
        "duration",
        r"GODURATION|(?is:.*[0-9]\s*((ns|us|µs|ms|s|m|hr?|d|wk?)([^a-zµ].*)?|(nano|micro|milli|sec|min|hour|day|week).*))",
    ),
    (
        "email",
        r#"\s*(ADDRESS(\s*\(.*\))?|((WORD|\.|"[^"]*")\s*)*<ADDRESS>(\s*\(.*\))?)\s*"#,
    ),
    ("hexcolor", "#?([[:xdigit:]]{3}){1,2}"),
    (
        "hostname",
        r"LETTER-?LETTER*|(LETTER((LETTER|-)*LETTER)?\.)+\p{L}{2,}",
    ),
    ("isbn10", "[0-9]{9}[0-9X]"),
    ("isbn13", "[0-9]{13}"),
    ("k8slongname", r"LABEL(\.LABEL)*"),
    ("k8sshortname", "LABEL"),
    (
        "mac",
        r"OCTET((:OCTET){5}|(:OCTET){7}|(:OCTET){19}|(-OCTET){5}|(-OCTET){7}|(-OCTET){19})|OCTETOCTET((\.OCTETOCTET){2,3}|(\.OCTETOCTET){9})|(OCTET){6}|(OCTET){8}|(OCTET){20}",
    ),
    ("rgbcolor", r"rgb\((\s*BYTE\s*,){2}\s*BYTE\s*\)"),
    ("ssn", "[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}"),
    // What an HTTP request may ask for: a URL with a scheme, or an absolute path.
    (
        "uri",
        r"\*|(SCHEME:([^/?].*|//([^/? ]*@)?(\[[^/? ]*\]|[^/?#:@ \\^`{|}\[]*)(:[0-9]*)?(/PATH)?|/([^/?%]PATH|%OCTETPATH)?)?|/PATH)(\?.*)?",
    ),
    ("uuid", "(OCTET){4}(-?OCTETOCTET){3}-?(OCTET){6}"),
];

/// The parts that those patterns share.
const PARTS: &[(&str, &str)] = &[
    (
        "GODURATION",
        r"[+-]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)",
    ),
    (
        "ADDRESS",
        r#"(WORD(\.WORD)*|"[^"]+")@(WORD(\.WORD)*|\[[[:xdigit:].:]+\])"#,
    ),
    ("WORD", r#"[^\x00-\x20\x7f()<>\[\]:;@\\,."]+"#),
    ("LETTER", r"[0-9\p{L}\p{S}]"),
    ("LABEL", "[a-z0-9]([-a-z0-9]*[a-z0-9])?"),
    ("BYTE", "(1?[1-9]?[0-9]|10[0-9]|2[0-4][0-9]|25[0-5])"),
    ("SCHEME", "[[:alpha:]][[:alnum:]+.-]*"),
    ("PATH", "([^?%]|%OCTET)*"),
    ("OCTET", "[[:xdigit:]]{2}"),
];

type LazyRegex = LazyLock<Option<Regex>, Box<dyn FnOnce() -> Option<Regex> + Send>>;

/// Each is compiled when a schema first needs it.
static COMPILED: LazyLock<BTreeMap<&str, LazyRegex>> = LazyLock::new(|| {
    let mut compiled = BTreeMap::new();
    for &(format, pattern) in PATTERNS {
        compiled.insert(format, LazyRegex::new(Box::new(move || compile(pattern))));
    }
    compiled
});

fn compile(pattern: &str) -> Option<Regex> {
    let mut pattern = format!("^(?:{pattern})$");
    for (name, part) in PARTS {
        pattern = pattern.replace(name, part);
    }
    Regex::new(&pattern).ok()
}

/// A format that Kubernetes does not know allows any text.
pub fn allows(format: &str, text: &str, capi: Capi) -> bool {
    if format.is_empty() {
        return true;
    }
    let format = format.replace('-', "");
    let is_plain = matches(&format, text);
    match format.as_str() {
        "k8sshortname" | "k8slongname" if !capi.is_from(13) => true,
        "k8sshortname" => is_plain && text.len() <= 63,
        "k8slongname" => is_plain && text.len() <= 253,
        "hostname" => is_plain && text.len() <= 255 && text.split('.').all(|it| it.len() <= 63),
        "uri" => is_plain && !text.contains(|c: char| c.is_ascii_control()),
        "ipv4" => text.contains('.') && lenient_address(text).is_some(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "cidr" => is_cidr(text),
        "date" => is_date(text),
        "datetime" => is_plain && text.get(..10).is_some_and(is_date),
        "uuid3" => is_uuid(text, '3', "0123456789abcdefABCDEF"),
        "uuid4" => is_uuid(text, '4', "89abAB"),
        "uuid5" => is_uuid(text, '5', "89abAB"),
        "isbn" => is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10(text),
        "isbn13" => is_isbn13(text),
        "creditcard" => is_credit_card(text),
        _ => is_plain,
    }
}

/// Whether Go's `time.ParseDuration` accepts `text`.
pub fn is_go_duration(text: &str) -> bool {
    static REGEX: LazyLock<Regex> =
        LazyLock::new(|| compile("GODURATION").expect("the pattern is a constant"));
    REGEX.is_match(text)
}

fn matches(format: &str, text: &str) -> bool {
    let regex = COMPILED.get(format).and_then(|regex| regex.as_ref());
    regex.is_none_or(|regex| regex.is_match(text))
}

/// Each number may have leading zeros.
fn lenient_address(text: &str) -> Option<IpAddr> {
    let trim = |part| without_leading_zeros(part);
    let trimmed = text
        .split(':')
        .map(|group| group.split('.').map(trim).join("."))
        .join(":");
    trimmed.parse().ok()
}

fn without_leading_zeros(number: &str) -> &str {
    match number.trim_start_matches('0') {
        "" if !number.is_empty() => "0",
        trimmed => trimmed,
    }
}

fn is_cidr(text: &str) -> bool {
    let (address, prefix) = text.split_once('/').unwrap_or_default();
    let bits = match lenient_address(address) {
        Some(IpAddr::V4(_)) => 32,
        Some(IpAddr::V6(_)) => 128,
        None => return false,
    };
    !prefix.starts_with('+') && prefix.parse::<u8>().is_ok_and(|prefix| prefix <= bits)
}

fn is_date(text: &str) -> bool {
    let numbers = text.split('-').filter_map(|part| part.parse::<u32>().ok());
    let Some([year, month, day]) = numbers.collect_array() else {
        return false;
    };
    let is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = match month {
        1 | 3 | 5 | 7 | 8 | 10 | 12 => 31,
        4 | 6 | 9 | 11 => 30,
        2 if is_leap_year => 29,
        2 => 28,
        _ => 0,
    };
    matches("date", text) && (1..=days).contains(&day)
}

fn is_uuid(text: &str, version: char, variants: &str) -> bool {
    let digits = text.chars().filter(|c| *c != '-').collect_vec();
    matches("uuid", text)
        && digits.get(12) == Some(&version)
        && digits.get(16).is_some_and(|it| variants.contains(*it))
}

/// The sum of the digits, each as `weigh` counts it at its place from the right. `X` is ten.
fn checksum(digits: &str, weigh: fn(u32, u32) -> u32) -> u32 {
    let mut sum = 0;
    for (place, digit) in (0..).zip(digits.chars().rev()) {
        sum += weigh(place, digit.to_digit(10).unwrap_or(10));
    }
    sum
}

fn isbn_digits(text: &str) -> String {
    text.replace(|c: char| c == '-' || c.is_ascii_whitespace(), "")
}

fn is_isbn10(text: &str) -> bool {
    let digits = isbn_digits(text);
    let weigh = |place, digit| (place + 1) * digit;
    matches("isbn10", &digits) && checksum(&digits, weigh).is_multiple_of(11)
}

fn is_isbn13(text: &str) -> bool {
    let digits = isbn_digits(text);
    let weigh = |place, digit| if place % 2 == 0 { digit } else { 3 * digit };
    matches("isbn13", &digits) && checksum(&digits, weigh).is_multiple_of(10)
}

fn is_credit_card(text: &str) -> bool {
    let digits = text.replace(|c: char| !c.is_ascii_digit(), "");
    let weigh = |place, digit| match place % 2 {
        0 => digit,
        _ => digit * 2 % 10 + digit / 5,
    };
    matches("creditcard", &digits) && checksum(&digits, weigh).is_multiple_of(10)
}
