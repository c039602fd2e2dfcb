//! DNS domains and certificate names.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use super::{Host, Malformed};

const MAX_LENGTH: usize = 253;

/// A lower-case RFC 1123 subdomain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domain(String);

impl Domain {
    /// kubeadm's default, `cluster.local`.
    pub fn cluster_local() -> Self {
        Self("cluster.local".into())
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Domain {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        check_length(text)?;
        for character in text.chars() {
            if character.is_ascii_uppercase() {
                return Malformed::because("it must be in lower case");
            }
            if !matches!(character, 'a'..='z' | '0'..='9' | '-' | '.') {
                return Malformed::because(format!("a DNS name cannot hold {character:?}"));
            }
        }
        for label in text.split('.') {
            if label.is_empty() {
                return Malformed::because("it is empty, or has a leading, trailing or double dot");
            }
            if label.starts_with('-') || label.ends_with('-') {
                return Malformed::because(format!(
                    "the label {label:?} starts or ends with a hyphen"
                ));
            }
        }
        Ok(Self(text.into()))
    }
}

fn check_length(name: &str) -> Result<(), Malformed> {
    if name.len() > MAX_LENGTH {
        return Malformed::because(format!("it is longer than {MAX_LENGTH} characters"));
    }
    Ok(())
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A subject alternative name: an IP address, or a DNS name in any case that may start with `*.`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct San(String);

impl San {
    /// The name as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a certificate with this name is valid for the host.
    pub fn covers(&self, host: &Host) -> bool {
        let name = match host {
            Host::Ip(address) => return self.0.parse() == Ok(*address),
            Host::Name(name) => name.as_str(),
        };
        let Some(parent) = self.0.strip_prefix("*.") else {
            return name.eq_ignore_ascii_case(&self.0);
        };
        name.split_once('.')
            .is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(parent))
    }
}

impl FromStr for San {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        check_length(text)?;
        if text.parse::<IpAddr>().is_err() {
            let name = text.trim_prefix("*.");
            name.to_ascii_lowercase().parse::<Domain>()?;
        }
        Ok(Self(text.into()))
    }
}

impl From<&Host> for San {
    fn from(host: &Host) -> Self {
        Self(host.to_string())
    }
}

impl fmt::Display for San {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sans_allow_more_than_domains() {
        for text in ["API.example.com", "*.example.com", "2001:db8::1"] {
            assert!(
                text.parse::<San>().is_ok() && text.parse::<Domain>().is_err(),
                "{text}"
            );
        }
        for text in [
            "",
            "a.",
            "a.*.b",
            "a_b",
            "a:443",
            "[2001:db8::1]",
            "10.0.0.0/8",
            "a b",
            "-a",
        ] {
            assert!(text.parse::<San>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_wildcard_covers_one_label() {
        let covers =
            |san: &str, host: &str| san.parse::<San>().unwrap().covers(&host.parse().unwrap());
        assert!(covers("*.Example.com", "api.example.com"));
        assert!(!covers("*.example.com", "a.b.example.com"));
        assert!(covers("2001:DB8:0::1", "2001:db8::1"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_san_keeps_its_spelling(text in r"(\*\.)?[a-zA-Z0-9]{1,9}(\.[a-z]-?[A-Z0-9]){0,3}") {
            prop_assert_eq!(text.parse::<San>()?.to_string(), text);
        }

        #[test]
        fn the_san_of_an_address_reads_back_and_covers_it(address: IpAddr) {
            let host = Host::Ip(address);
            let san = San::from(&host);
            prop_assert!(san.covers(&host));
            prop_assert_eq!(san.to_string().parse(), Ok(san));
        }
    }
}
