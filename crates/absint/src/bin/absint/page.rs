//! `--report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use absint::arith::budget::Limits;
use absint::frontend::Source;
use absint::report::html::{AnswerPage, Input};
use absint::report::{AnswerView, WitnessView};
use absint::subformulas::subformulas;

use crate::output::write_file;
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
    if !path
        .extension()
        .is_some_and(|own| own.eq_ignore_ascii_case("html") || own.eq_ignore_ascii_case("htm"))
    {
        return Err("expected a name that ends in .html");
    }
    match path.parent() {
        Some(folder) if folder != Path::new("") && !folder.is_dir() => Err("its folder does not exist"),
        _ => Ok(path),
    }
}

impl Reporting {
    /// Whether the page would replace a file.
    pub fn exists(&self) -> bool {
        self.report.as_ref().is_some_and(|path| path.exists())
    }

    pub fn write(&self, page: impl FnOnce() -> Result<String, Failure>) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        let page = page()?;
        write_file(path, |file| file.write_all(page.as_bytes()))
    }

    pub fn answer(
        &self,
        file: &Path,
        view: AnswerView,
        runs: Option<WitnessView>,
        limits: &Limits,
    ) -> Result<(), Failure> {
        self.about(file, limits, |input| {
            AnswerPage { input, view, tree: &subformulas(view.program, view.question, limits), runs }.html()
        })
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
            Ok(page(Input { name: &file.display().to_string(), text, limits }))
        })
    }
}
