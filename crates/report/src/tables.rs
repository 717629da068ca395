//! Rows of text as a table for the terminal, as CSV, or as LaTeX. Whatever a cell holds stays text.

use comfy_table::{CellAlignment, Table, presets};
use itertools::Itertools;

use crate::text::printable;

/// The columns after the first `names` are aligned to the right.
pub(crate) fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    names: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header.into_iter().collect_vec()).add_rows(rows);
    table.column_iter_mut().skip(names).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt() + "\n"
}

pub(crate) fn spreadsheet<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Result<String, csv::Error> {
    let mut bytes = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut bytes);
    writer.write_record(header)?;
    for row in rows {
        // A spreadsheet would take a cell that begins so for a formula.
        let is_formula = |cell: &str| cell.trim_start().starts_with(['=', '+', '-', '@']);
        writer.write_record(
            row.into_iter().map(|cell| if is_formula(&cell) { format!("'{cell}") } else { cell }),
        )?;
    }
    writer.flush()?;
    drop(writer);
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(crate) fn tabular(header: Vec<&str>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| cells.iter().map(|cell| latex_text(cell)).join(" & ") + " \\\\\n";
    format!(
        "\\begin{{tabular}}{{l{}}}\n\\hline\n{}\\hline\n{}\\hline\n\\end{{tabular}}\n",
        "r".repeat(header.len() - 1),
        line(header.iter().map(|&title| title.to_owned()).collect()),
        rows.map(line).collect::<String>()
    )
}

fn latex_text(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        // `\\` would take these two for its own arguments, and the others form ligatures.
        '[' | '*' => format!("{{{c}}}"),
        '-' | '`' | '\'' => format!("{{}}{c}"),
        _ => c.to_string(),
    };
    printable(text).chars().map(escape).collect()
}
