//! What a C program needs from outside its file, and where its blocks read inputs from there.

use std::collections::BTreeMap;

use absint_arith::{Expr, Var};

use crate::BlockId;

#[derive(Clone, Debug, Default)]
pub struct Outside {
    /// The functions that another file has to define, by their symbols.
    pub functions: BTreeMap<String, ExternalFunction>,
    /// The variables that another file has to define, or can change, by their symbols.
    pub variables: BTreeMap<String, ExternalVariable>,
    /// For each block, in the order of its commands.
    pub inputs: BTreeMap<BlockId, Vec<Input>>,
    /// The functions without a body that some run may call, and that are taken to return.
    pub taken_to_return: Vec<String>,
}

/// Types are spelled as in C, and only as exactly as calling conventions need.
#[derive(Clone, Debug)]
pub struct ExternalFunction {
    pub role: Role,
    pub result: String,
    pub parameters: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    /// An error, unless the first argument is true.
    Assert,
    /// Ends a run that does not count, unless the first argument is true.
    Assume,
    Error,
    Exit,
}

#[derive(Clone, Debug)]
pub struct ExternalVariable {
    /// Missing if the contents are not kept.
    pub var: Option<Var>,
    /// The declaration, with `@` for the name.
    pub declaration: String,
    pub is_defined: bool,
}

/// Values that a block takes from outside the program.
#[derive(Clone, Debug)]
pub struct Input {
    /// How many of the block's commands have run when the values are in their variables.
    pub position: usize,
    /// `&&` or `||` passes over the input where this is zero.
    pub guard: Expr,
    pub origin: InputOrigin,
}

#[derive(Clone, Debug)]
pub enum InputOrigin {
    /// A call of the function with this symbol, and what it gives to each destination.
    Call(String, Vec<(Destination, Var)>),
    /// One that no other file could give, as a phrase. It matters only if the variable does.
    Other(String, Option<Var>),
}

/// Where a function without a body puts a value.
#[derive(Clone, Debug)]
pub enum Destination {
    Result,
    /// The variable with this symbol.
    Global(String),
    /// Through a pointer to this type: its argument with this index, or else one that an earlier
    /// call was given to the same variable.
    Pointer {
        pointee: String,
        argument: Option<usize>,
    },
}
