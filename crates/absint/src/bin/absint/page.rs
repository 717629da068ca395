//! `--report`.

use std::path::{Path, PathBuf};

use absint::arith::budget::Limits;
use absint::frontend::Source;
use absint::report::Input;
use itertools::Itertools;

use crate::output::deliver;
use crate::status::Failure;

#[derive(clap::Args)]
pub struct Reporting {
    /// Also write the result as a page that opens offline
    #[arg(long, value_name = "FILE.html", value_parser = html_file)]
    report: Option<PathBuf>,
}

/// A forgotten value would otherwise have the next argument, often a program, overwritten.
fn html_file(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    match path.extension() {
        Some(ending) if ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm") => Ok(path),
        _ => Err("expected a name that ends in .html"),
    }
}

/// The arguments of this process, as a shell would take them.
pub fn command_line() -> String {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words = words.map(|word| shlex::try_quote(&word).map_or_else(|_| word.clone(), String::from));
    format!("absint {}", words.join(" "))
}

impl Reporting {
    pub fn path(&self) -> Option<&Path> {
        self.report.as_deref()
    }

    /// Whether the page would replace a file.
    pub fn exists(&self) -> bool {
        self.report.as_ref().is_some_and(|path| path.exists())
    }

    pub fn write(&self, page: impl FnOnce() -> Result<String, Failure>) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        deliver(&page()?, Some(path))
    }

    /// Writes a page that shows the text of `file`.
    pub fn about(
        &self,
        file: &Path,
        limits: &Limits,
        page: impl FnOnce(Input) -> String,
    ) -> Result<(), Failure> {
        self.write(|| {
            // What came through a pipe cannot be read again.
            let text = if file.is_file() { &Source::read(file)?.text } else { "" };
            Ok(page(Input { name: &file.display().to_string(), text, command: &command_line(), limits }))
        })
    }
}
