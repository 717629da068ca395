//! Preprocessed text, and where each of its lines came from.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::literal;
use crate::error::Mistake;
use crate::{Error, Source};

/// What the preprocessor calls the user's own file.
const MAIN_FILE: &str = "<stdin>";

pub(crate) struct Listing<'a> {
    pub source: &'a Source,
    pub text: String,
    origins: Vec<Origin>,
    files: Vec<PathBuf>,
}

/// Of one line of the listing.
#[derive(Clone, Copy)]
struct Origin {
    offset: usize,
    file: usize,
    line: usize,
    is_in_system_header: bool,
}

/// `# 12 "file" 3` or `#line 12`, which says where the next line came from.
pub(crate) struct Marker {
    line: usize,
    file: Option<PathBuf>,
    is_system: bool,
}

impl Marker {
    pub fn of(line: &str) -> Option<Marker> {
        let directive = line.trim_start().strip_prefix('#').filter(|_| !line.contains("*/"))?.trim_start();
        let number = directive.strip_prefix("line").unwrap_or(directive).split_whitespace().next()?;
        let (name, flags) = directive.split_once('"').and_then(|parts| parts.1.rsplit_once('"')).unzip();
        Some(Marker {
            line: number.parse().ok()?,
            file: name.and_then(literal::bytes).map(|bytes| OsString::from_vec(bytes).into()),
            is_system: flags.is_some_and(|flags| flags.split_whitespace().any(|flag| flag == "3")),
        })
    }
}

impl<'a> Listing<'a> {
    /// What the preprocessor has made of `source`.
    pub fn of_output(source: &'a Source, output: &[u8]) -> Listing<'a> {
        Listing::new(source, escaped(output), true)
    }

    /// A file that was preprocessed before. Its lines are numbered as they stand.
    pub fn of_preprocessed(source: &'a Source) -> Listing<'a> {
        Listing::new(source, escaped(source.bytes()), false)
    }

    fn new(source: &'a Source, text: String, follows_markers: bool) -> Listing<'a> {
        let mut next = Origin { offset: 0, file: 0, line: 1, is_in_system_header: false };
        let (mut origins, mut files) = (vec![next], vec![PathBuf::from(MAIN_FILE)]);
        let mut first_file = None;
        for line in text.split_inclusive('\n') {
            origins.push(next);
            next.offset += line.len();
            next.line += 1;
            let Some(Marker { line, file: Some(file), is_system }) = Marker::of(line) else { continue };
            // What a system header's macro expands to in the user's file is flagged as well.
            next.is_in_system_header = *first_file.get_or_insert_with(|| file.clone()) != file && is_system;
            if follows_markers {
                next.line = line;
                next.file = files.iter().position(|path| *path == file).unwrap_or_else(|| {
                    files.push(file);
                    files.len() - 1
                });
            }
        }
        Listing { source, text, origins, files }
    }

    /// The files that were included.
    pub fn headers(&self) -> Vec<PathBuf> {
        let paths = self.files[1..].iter().map(|name| self.source.path().with_file_name(name));
        paths.filter(|path| path.is_file()).collect()
    }

    pub fn is_in_system_header(&self, offset: usize) -> bool {
        self.origin(offset).is_in_system_header
    }

    /// The directives that are left, each with its extent and without its `#`.
    pub fn directives(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.origins[1..].iter().filter_map(|origin| {
            let line = self.text[origin.offset..].lines().next()?;
            Some((origin.offset..origin.offset + line.len(), line.trim_start().strip_prefix('#')?))
        })
    }

    fn origin(&self, offset: usize) -> Origin {
        self.origins[self.origins.partition_point(|origin| origin.offset <= offset) - 1]
    }

    /// The line of the user's file, unless the text came from one that it includes.
    pub fn line_of(&self, offset: usize) -> Option<usize> {
        Some(self.origin(offset)).filter(|origin| origin.file == 0).map(|origin| origin.line)
    }

    /// Shows a mistake in the listing at the line that the user wrote.
    pub fn locate(&self, mut mistake: Mistake) -> Error {
        let origin = self.origin(mistake.span.start);
        let Some((file, line)) = written_line(self.source, &self.files[origin.file], origin.line) else {
            mistake.span = 0..0;
            return mistake.in_source(self.source);
        };
        let (before, written) = (&self.text[origin.offset..mistake.span.start], &file.text[line.clone()]);
        let marked = self.text[mistake.span.clone()].lines().next().unwrap_or_default();
        // Columns do not survive preprocessing, but the text does, unless a macro made it.
        let found = match marked {
            _ if file.text[line.start..].starts_with(&format!("{before}{marked}")) => Some(before.len()),
            "" => Some(written.len()),
            _ => written.match_indices(marked).nth(before.matches(marked).count()).map(|found| found.0),
        };
        mistake.span = match found {
            Some(column) => line.start + column..line.start + column + marked.len(),
            None => unindented(&file.text, line),
        };
        mistake.in_source(&file)
    }

    /// A complaint of the preprocessor's.
    pub fn error_at(source: &Source, file: &Path, line: usize, cause: &str) -> Error {
        match written_line(source, file, line) {
            Some((file, line)) => Mistake::new(unindented(&file.text, line), cause).in_source(&file),
            None => Error::plain(format!("{}: {cause}", source.name)),
        }
    }
}

/// A file that the preprocessor named, and the extent of one of its lines.
fn written_line<'a>(source: &'a Source, name: &Path, line: usize) -> Option<(Cow<'a, Source>, Range<usize>)> {
    let file = match name == Path::new(MAIN_FILE) {
        true => Cow::Borrowed(source),
        false => Cow::Owned(Source::read(&source.path().with_file_name(name)).ok()?),
    };
    let mut lines = file.text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line.saturating_sub(1)).map(str::len).sum();
    let end = start + lines.next().unwrap_or_default().trim_end().len();
    Some((file, start..end))
}

/// The text, with an octal escape for each byte that is not valid. Outside comments such a byte can
/// only be in a constant, which keeps its size and its value.
fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\{byte:o}"));
    }
    text
}

fn unindented(text: &str, line: Range<usize>) -> Range<usize> {
    line.end - text[line.clone()].trim_start().len()..line.end
}
