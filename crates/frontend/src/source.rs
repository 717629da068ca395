//! Text to be read, with the name that messages call it by.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use absint_budget as budget;
use logos::Logos;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::error::Mistake;

/// Larger files are refused.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// As the system spells it, which `name` cannot always.
    path: PathBuf,
    /// The file's own bytes, if they are not valid text.
    undecoded: Option<Vec<u8>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        let name = name.into();
        Source { path: name.clone().into(), name, text: text.into(), undecoded: None }
    }

    /// Reads a file as UTF-8, or as its byte-order mark says. Bytes that are not valid become
    /// U+FFFD. Every line ends in `\n`.
    pub fn read(path: &Path) -> Result<Source, Error> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
            Err(cause) => Err(Error::plain(format!("cannot read {name}: {cause}"))),
            Ok(size) if size as u64 > MAX_FILE_BYTES => {
                Err(Error::plain(format!("{name} is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)))
            }
            Ok(_) => {
                let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
                let text = text.replace("\r\n", "\n").replace('\r', "\n");
                let undecoded = (is_malformed && encoding == encoding_rs::UTF_8).then(|| {
                    let kept = bytes.iter().enumerate().filter(|(at, _)| !bytes[*at..].starts_with(b"\r\n"));
                    kept.map(|(_, &byte)| if byte == b'\r' { b'\n' } else { byte }).collect()
                });
                Ok(Source { name, text, path: path.to_owned(), undecoded })
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text, with the bytes that the file has where it is not valid.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.undecoded.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// Refuses two `names`, which are spans of the text, that differ only in bytes that are not valid.
    /// They would be taken for one.
    pub(crate) fn tell_apart(&self, names: impl Iterator<Item = Range<usize>>) -> Result<(), Mistake> {
        let Some(bytes) = &self.undecoded else { return Ok(()) };
        // Both this and the decoder put one U+FFFD for each longest run that begins a character.
        let (mut lost, mut offset) = (BTreeMap::new(), 0);
        for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).utf8_chunks() {
            lost.insert(offset + chunk.valid().len(), chunk.invalid());
            offset += chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
        }
        let mut spellings = FxHashMap::default();
        for span in names.filter(|span| self.text[span.clone()].contains(char::REPLACEMENT_CHARACTER)) {
            let spelling: Vec<&[u8]> = lost.range(span.clone()).map(|(_, &bytes)| bytes).collect();
            if *spellings.entry(&self.text[span.clone()]).or_insert_with(|| spelling.clone()) != spelling {
                let message = "this name differs from an earlier one only in bytes that are not UTF-8";
                return Err(Mistake::new(span, message).help("save the file as UTF-8"));
            }
        }
        Ok(())
    }

    /// An error that shows the bytes `span` of the text.
    pub fn error_at(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Mistake::new(span, message).in_source(self)
    }
}

/// The tokens of a text, as the parsers take them. Each is a step of the budget.
pub(crate) fn tokens<'a, T: Logos<'a, Source = str, Extras = (), Error = ()>>(
    text: &'a str,
) -> impl Iterator<Item = Result<(usize, T, usize), Mistake>> {
    T::lexer(text).spanned().inspect(|_| budget::spend(1)).map(|(token, span)| match token {
        Ok(token) => Ok((span.start, token, span.end)),
        Err(()) => Err(Mistake::stray_text(text, span)),
    })
}

/// Finds the line of each of a rising sequence of offsets, in one pass over the text.
pub(crate) struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> LineCounter<'a> {
        LineCounter { text, offset: 0, line: 1 }
    }

    pub fn line_of(&mut self, offset: usize) -> usize {
        self.line += self.text[self.offset..offset].matches('\n').count();
        self.offset = offset;
        self.line
    }
}
