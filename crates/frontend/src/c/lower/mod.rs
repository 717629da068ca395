//! From a parse tree to a control-flow graph.
//!
//! [`Lowering`] holds the state of the walk, and has its methods in the files that are named after
//! the constructs. The other files hold what it works with, and know nothing of it.

mod arithmetic;
mod bits;
mod builtin;
mod call;
mod declaration;
mod effects;
mod escape;
mod expression;
mod external;
mod graph;
mod library;
mod lowering;
mod names;
mod number;
mod object;
mod order;
mod scope;
mod specifiers;
mod statement;
mod steps;
mod value;

use absint_arith::Expr;
use absint_program::{Command, Dialect, Program};

use self::lowering::{Lowered, Lowering};
use self::value::unsupported;
use super::listing::Listing;
use super::syntax::Item;
use super::types::{Integer, Rank, Type};
use crate::error::Mistake;

pub(super) fn lower<'a>(
    items: &'a [Item<'a>],
    listing: &'a Listing<'a>,
    dialect: &Dialect,
) -> Lowered<Program> {
    let mut lowering = Lowering::new(items, listing, dialect);
    lowering.directives()?;
    for item in items {
        match item {
            Item::Declaration(declaration) => lowering.declaration(declaration)?,
            Item::Function(function) => lowering.define(function)?,
            Item::Assembly(span) => return Err(unsupported(span, "`asm`")),
        }
    }
    lowering.survey_calls(items);
    let name = lowering.main()?;
    lowering.settle_outside_changes();
    lowering.check_size(name)?;
    lowering.steps.map.dialect = dialect.clone();
    Ok(lowering.finish())
}

impl Lowering<'_> {
    /// Follows or refuses the directives that the preprocessor leaves for the compiler.
    fn directives(&mut self) -> Lowered {
        for (span, directive) in self.listing.directives() {
            let mut words =
                directive.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|token| !token.is_empty());
            match (words.next(), words.next()) {
                (Some("pragma"), Some("pack" | "ms_struct")) => self.has_packing_pragma = true,
                (Some("pragma"), Some("redefine_extname")) => return Err(unsupported(&span, "this pragma")),
                (Some("pragma"), Some("weak")) if directive.contains('=') => {
                    return Err(unsupported(&span, "this pragma"));
                }
                (Some("pragma"), Some("GCC")) if words.any(|word| word.ends_with("rapv")) => {
                    return Err(unsupported(&span, "this pragma").help("`--wrap` has signed overflow wrap"));
                }
                (Some("include" | "if" | "ifdef" | "ifndef"), _) => {
                    return Err(Mistake::new(span, "a preprocessed file cannot have this directive")
                        .help("`--format c` has the file preprocessed"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Program {
        let (machine, map, mut set_up) = (self.machine(), &mut self.steps.map, Vec::new());
        map.text.clone_from(&self.listing.source.text);
        map.headers = self.listing.headers();
        for variable in self.variables.values() {
            map.addresses.insert(variable.address(), variable.var);
            match variable.ty {
                Type::Integer(Integer::BOOL) => _ = map.booleans.insert(variable.var),
                Type::Integer(ty) => {
                    let range = machine.range(ty).filter(|_| ty.rank >= Rank::Int);
                    map.wide_ranges.extend(range.map(|range| (variable.var, range)));
                }
                _ => _ = map.pointers.insert(variable.var),
            }
            set_up.extend(match self.initial.get(&variable.var) {
                Some(value) => Some(Command::Assign(variable.var, Expr::Const(value.clone()))),
                None => variable.is_in_range(machine).map(Command::Assume),
            });
        }
        graph::assemble(self.steps, &set_up)
    }
}
