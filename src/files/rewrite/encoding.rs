//! A file's encoding and line endings, which reading it has evened out.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Splice;

const MARK: &str = "\u{feff}";

/// A file's text with nothing evened out.
pub struct Decoded {
    encoding: &'static Encoding,
    text: String,
}

/// Walks the text as it was read and the file's own in step.
struct Cursor<'a> {
    rest: &'a str,
    /// In the text as it was read.
    offset: usize,
    /// That of the last line.
    line_ending: &'static str,
}

impl Decoded {
    /// Nothing if decoding would lose a byte.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        Some(Self {
            encoding,
            text: text.into_owned(),
        })
    }

    /// The file's bytes after these splices, which are in order.
    pub fn with(&self, splices: &[Splice]) -> Vec<u8> {
        let body = self.text.trim_prefix(MARK);
        let mut text = self.text[..self.text.len() - body.len()].to_owned();
        let mut cursor = Cursor {
            rest: body,
            offset: 0,
            line_ending: if body.contains("\r\n") { "\r\n" } else { "\n" },
        };
        for splice in splices {
            text += cursor.advance_to(splice.bytes.start);
            text += &splice.text.replace('\n', cursor.line_ending);
            cursor.advance_to(splice.bytes.end);
        }
        text += cursor.rest;
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

impl<'a> Cursor<'a> {
    /// Returns the file's text on the way.
    fn advance_to(&mut self, offset: usize) -> &'a str {
        let start = self.rest;
        while self.offset < offset
            && let Some(character) = self.rest.chars().next()
        {
            self.offset += character.len_utf8();
            let endings = ["\r\n", "\r", "\n"];
            match endings.into_iter().find(|it| self.rest.starts_with(it)) {
                Some(ending) => {
                    self.line_ending = ending;
                    let line = &self.rest[ending.len()..];
                    self.rest = line.trim_prefix(MARK);
                }
                None => self.rest = &self.rest[character.len_utf8()..],
            }
        }
        &start[..start.len() - self.rest.len()]
    }
}
