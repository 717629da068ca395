//! The choices that decide what a C file means.

use std::fmt::{self, Display};
use std::path::PathBuf;

/// How a C file is read. The default is as GCC compiles it for x86-64 Linux.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub conventions: Conventions,
    pub data_model: DataModel,
    /// Whether signed sums, differences and products wrap, as with `-fwrapv`.
    pub wraps: bool,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Folders to search for headers.
    pub includes: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Conventions {
    /// Machine integers. Undefined behaviour refutes every property, and other files and devices
    /// may change what they can reach.
    #[default]
    Gcc,
    /// Machine integers. Runs with undefined behaviour do not count, and a function without a body
    /// changes only what it is handed.
    SvComp,
    /// `int` and `long` are unbounded, and nothing is undefined. The rest is as [`Conventions::SvComp`].
    Mathematical,
    /// The integers of [`Conventions::Mathematical`], in the surroundings of [`Conventions::Gcc`].
    GccOverIntegers,
    /// Those of a certificate that names none. They are the mathematical ones, but the set-up is
    /// only the globals' initialisers, operands are evaluated from left to right, the body of an
    /// assertion is ignored, and a library function gives any value.
    Unrecorded,
}

/// The sizes of `int`, `long` and pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DataModel {
    #[default]
    Lp64,
    Ilp32,
}

impl Conventions {
    /// Those that users and certificates can name.
    pub const NAMED: [Conventions; 3] = [Conventions::Gcc, Conventions::SvComp, Conventions::Mathematical];

    pub fn name(self) -> &'static str {
        match self {
            Conventions::Gcc => "gcc",
            Conventions::SvComp => "sv-comp",
            Conventions::Mathematical => "mathematical",
            Conventions::GccOverIntegers => "gcc over mathematical integers",
            Conventions::Unrecorded => "unrecorded",
        }
    }

    pub fn named(name: &str) -> Option<Conventions> {
        Conventions::NAMED.into_iter().find(|conventions| conventions.name() == name)
    }

    pub fn has_machine_integers(self) -> bool {
        matches!(self, Conventions::Gcc | Conventions::SvComp)
    }

    /// Whether other files and devices can change more than they are handed.
    pub fn is_open(self) -> bool {
        matches!(self, Conventions::Gcc | Conventions::GccOverIntegers)
    }
}

impl DataModel {
    pub const ALL: [DataModel; 2] = [DataModel::Lp64, DataModel::Ilp32];

    pub fn name(self) -> &'static str {
        match self {
            DataModel::Lp64 => "LP64",
            DataModel::Ilp32 => "ILP32",
        }
    }

    pub fn named(name: &str) -> Option<DataModel> {
        DataModel::ALL.into_iter().find(|model| model.name().eq_ignore_ascii_case(name))
    }
}

impl Dialect {
    /// The dialect that differs only in having unbounded integers.
    pub fn over_integers(&self) -> Dialect {
        Dialect { conventions: Conventions::GccOverIntegers, wraps: false, ..self.clone() }
    }
}

/// As the options of the command.
impl Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.conventions {
            Conventions::Unrecorded => {
                f.write_str("mathematical integers, as in a certificate without conventions")?
            }
            named => write!(f, "--conventions {} --data-model {}", named.name(), self.data_model.name())?,
        }
        if self.wraps {
            f.write_str(" --wrap")?;
        }
        self.defines.iter().try_for_each(|definition| write!(f, " -D {definition}"))?;
        self.includes.iter().try_for_each(|folder| write!(f, " -I {}", folder.display()))
    }
}
