//! The options that say what a C file means.

use std::path::PathBuf;

use absint::program::{Conventions, DataModel, Dialect};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::status::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Options for C")]
pub struct DialectOptions {
    /// What integers, undefined behaviour and other files are [default: gcc]
    #[arg(long, global = true)]
    #[arg(value_parser = PossibleValuesParser::new(Conventions::NAMED.map(Conventions::name))
        .try_map(|name| Conventions::named(&name).ok_or("no such conventions")))]
    pub conventions: Option<Conventions>,
    /// The sizes of long and of pointers [default: LP64]
    #[arg(long, global = true, value_name = "MODEL", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(DataModel::ALL.map(DataModel::name))
        .try_map(|name| DataModel::named(&name).ok_or("no such data model")))]
    data_model: Option<DataModel>,
    /// Let signed overflow wrap, as -fwrapv does
    #[arg(long, global = true)]
    wrap: bool,
    /// Define a macro; may be repeated
    #[arg(short = 'D', long = "define", global = true, value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search this folder for headers; may be repeated
    #[arg(short = 'I', long = "include", global = true, value_name = "FOLDER")]
    includes: Vec<PathBuf>,
}

impl DialectOptions {
    pub fn dialect(&self) -> Result<Dialect, Failure> {
        self.over(Dialect::default())
    }

    /// `base`, with what the options say in place of its own.
    pub fn over(&self, base: Dialect) -> Result<Dialect, Failure> {
        let dialect = Dialect {
            conventions: self.conventions.unwrap_or(base.conventions),
            data_model: self.data_model.unwrap_or(base.data_model),
            wraps: self.wrap || base.wraps,
            defines: if self.defines.is_empty() { base.defines } else { self.defines.clone() },
            includes: if self.includes.is_empty() { base.includes } else { self.includes.clone() },
        };
        if dialect.wraps && !dialect.conventions.has_machine_integers() {
            return Err(Failure::Usage(
                "--wrap needs machine integers, and these conventions have none".to_owned(),
            ));
        }
        Ok(dialect)
    }
}
