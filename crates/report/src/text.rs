//! What the views for a terminal share.

use std::fmt;

use absint_arith::{Int, Var};
use absint_program::Program;

/// `text` on one line, with nothing in it that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// One line below a verdict.
pub(crate) fn row(f: &mut fmt::Formatter, label: &str, text: &str) -> fmt::Result {
    writeln!(f, "  {label:<12} {text}")
}

/// That `var` has this value, or one that is not known.
pub(crate) fn assignment(program: &Program, var: Var, value: Option<&Int>) -> String {
    let value = value.map(|value| address(program, var, value).unwrap_or_else(|| value.to_string()));
    format!("{} = {}", program.variables()[var.index()], value.as_deref().unwrap_or("?"))
}

/// The value of a pointer, as C would write it.
fn address(program: &Program, var: Var, value: &Int) -> Option<String> {
    let map = program.source_map().filter(|map| map.pointers.contains(&var))?;
    Some(match map.addresses.get(value) {
        Some(target) => format!("&{}", program.variables()[target.index()]),
        None if value.is_zero() => "NULL".to_owned(),
        None => format!("{:#x}", value.to_big()),
    })
}
