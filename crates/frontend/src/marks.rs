//! The environment's places, marked in comments so that other tools still read the file.

use absint_program::{Location, Program};

use crate::formula::place_of;
use crate::source::LineCounter;
use crate::{Error, Source};

const MARK: &str = "@environment";

/// The program with the marks of its text. A mistake in one matters only to a question about the
/// environment, so it is kept until then.
pub(crate) fn with_marks(source: &Source, program: Program) -> Program {
    let marked = read_marks(source, &program).map_err(|error| error.to_string());
    program.with_marked_environment(marked)
}

/// The locations that the text of `program` gives to the environment.
pub fn marked_environment(program: &Program) -> Result<Vec<Location>, Error> {
    program.marked_environment().map(<[_]>::to_vec).map_err(Error::already_rendered)
}

/// The places named by each `@environment A, B` in the text of `program`, up to the end of the line
/// or of the comment. In C, a mark without names means the statements of its own line.
fn read_marks(source: &Source, program: &Program) -> Result<Vec<Location>, Error> {
    let text = &source.text;
    let (mut locations, mut lines) = (Vec::new(), LineCounter::new(text));
    for (at, _) in text.match_indices(MARK) {
        let rest = &text[at + MARK.len()..];
        if rest.starts_with(|next: char| next.is_alphanumeric() || next == '_') {
            continue;
        }
        let mut ends = rest.match_indices(['\n', '*']).map(|end| end.0);
        let end = ends.find(|&end| rest[end..].starts_with('\n') || rest[end..].starts_with("*/"));
        let list = rest[..end.unwrap_or(rest.len())].trim_end();
        let (span, own_line) = (at..at + MARK.len() + list.len(), lines.line_of(at).to_string());
        let names = list.split(|c: char| c == ',' || c == ':' || c.is_whitespace());
        let mut names: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
        match (names.is_empty(), program.source_map()) {
            (true, Some(_)) => names.push(&own_line),
            (true, None) => {
                return Err(source.error_at(span, "expected the names of locations after this mark"));
            }
            (false, _) => {}
        }
        for name in names {
            locations
                .extend(place_of(program, name, span.clone()).map_err(|mistake| mistake.in_source(source))?);
        }
    }
    Ok(locations)
}
