//! Sprig's JSON, Base64 and hashes.

use base64::prelude::{BASE64_STANDARD, Engine};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use super::{Args, Exactly, Function, Outcome};
use crate::twin::budget::{self, STEP};
use crate::twin::gotemplate::{MAP, from_json, to_json};

pub const FUNCTIONS: &[Function] = &[
    ("toJson mustToJson", Exactly(1), |a| {
        escaped(&to_json(a.any(0)).to_string())
    }),
    ("toPrettyJson mustToPrettyJson", Exactly(1), |a| {
        escaped(&format!("{:#}", to_json(a.any(0))))
    }),
    ("toRawJson mustToRawJson", Exactly(1), |a| {
        Ok(to_json(a.any(0)).to_string().into())
    }),
    ("fromJson", Exactly(1), parse_json_or_nil),
    ("mustFromJson", Exactly(1), parse_json),
    ("b64enc", Exactly(1), |a| {
        Ok(BASE64_STANDARD.encode(a.text(0)?).into())
    }),
    ("b64dec", Exactly(1), decode_base64),
    ("sha256sum", Exactly(1), |a| {
        Ok(HEXLOWER.encode(&Sha256::digest(a.text(0)?)).into())
    }),
];

/// Go's encoder escapes what HTML would misread.
fn escaped(json: &str) -> Outcome {
    let escaped = json
        .replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026");
    Ok(escaped.into())
}

/// Two bytes of JSON can take hundreds once they are parsed.
fn paid_json(a: Args<'_>) -> Outcome<&str> {
    let text = a.text(0)?;
    budget::spend_each(text.matches([',', '[']).count(), 4 * STEP)?;
    budget::spend_each(text.matches('{').count(), 2 * MAP)?;
    Ok(text)
}

fn parse_json_or_nil(a: Args<'_>) -> Outcome {
    let value = serde_json::from_str(paid_json(a)?).unwrap_or_default();
    Ok(from_json(&value))
}

fn parse_json(a: Args<'_>) -> Outcome {
    let value = serde_json::from_str(paid_json(a)?).map_err(|why| why.to_string())?;
    Ok(from_json(&value))
}

fn decode_base64(a: Args<'_>) -> Outcome {
    let encoded = a.text(0)?.replace(['\r', '\n'], "");
    let bytes = BASE64_STANDARD
        .decode(encoded)
        .map_err(|why| why.to_string())?;
    let text = String::from_utf8(bytes).map_err(|why| why.to_string())?;
    Ok(text.into())
}
