//! Arithmetic as a certificate writes it.

use absint_arith::{Constraint, Cube, Linear, Relation as Test, Set, Var};
use absint_certificate::{Relation, Shared, Text, variable_symbol};
use absint_program::{Program, Transition, VarSet, is_local, local};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A longer text is written once, among the shared ones, and referred to by number.
const LONGEST_IN_PLACE: usize = 72;

pub(crate) struct Notation {
    names: Vec<String>,
    symbols: Vec<String>,
    shared: FxHashMap<String, usize>,
}

impl Notation {
    pub fn new(program: &Program) -> Notation {
        let symbols =
            program.variables().iter().enumerate().map(|(index, name)| variable_symbol(name, index));
        Notation {
            names: program.variables().to_vec(),
            symbols: symbols.collect(),
            shared: FxHashMap::default(),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn take_shared(&mut self) -> Vec<Shared> {
        self.shared.drain().sorted_by_key(|entry| entry.1).map(|(text, _)| Shared { text }).collect()
    }

    fn share(&mut self, text: String) -> Text {
        if text.len() <= LONGEST_IN_PLACE {
            return text;
        }
        let next = self.shared.len();
        format!("@{}", self.shared.entry(text).or_insert(next))
    }

    pub fn set(&mut self, set: &Set) -> Text {
        let text = set.cubes().iter().map(|cube| self.conjunction(cube)).join(" || ");
        self.share(if set.is_empty() { "false".to_owned() } else { text })
    }

    pub fn variables(&mut self, vars: &VarSet) -> Text {
        self.share(vars.iter().map(|var| &self.symbols[var.index()]).join(" "))
    }

    pub fn relation(&mut self, transition: &Transition) -> Relation {
        let assignment =
            |(var, value): &(Var, Linear)| format!("{} := {}", self.symbols[var.index()], self.linear(value));
        let update = transition.update().iter().map(assignment).join(", ");
        let operations = transition.opaque().iter().map(|opaque| {
            let operator = opaque.operator.symbol().to_owned();
            [
                self.linear(&opaque.result.into()),
                self.linear(&opaque.left),
                operator,
                self.linear(&opaque.right),
            ]
        });
        Relation {
            operations: operations.collect(),
            guard: self.share(self.conjunction(transition.guard())),
            update: self.share(update),
        }
    }

    pub fn linear(&self, expr: &Linear) -> Text {
        let terms = expr.terms().iter().map(|(var, a)| {
            let name = if is_local(*var) {
                format!("?{}", var.0 - local(0).0)
            } else {
                self.symbols[var.index()].clone()
            };
            (a.is_negative(), if a.is_unit() { name } else { format!("{}*{name}", a.abs()) })
        });
        let constant =
            Some(expr.constant()).filter(|constant| !constant.is_zero() || expr.terms().is_empty());
        let parts =
            terms.chain(constant.map(|constant| (constant.is_negative(), constant.abs().to_string())));
        let signs = std::iter::once(["", "-"]).chain(std::iter::repeat([" + ", " - "]));
        parts.zip(signs).fold(String::new(), |text, ((is_negative, part), signs)| {
            text + signs[usize::from(is_negative)] + &part
        })
    }

    fn conjunction(&self, cube: &Cube) -> String {
        let constraint = |constraint: &Constraint| {
            let expr = self.linear(constraint.expr());
            match constraint.relation() {
                Test::Zero => expr + " = 0",
                Test::NonNegative => expr + " >= 0",
                Test::Residue(window) => format!("{expr} mod {} <= {}", window.modulus, window.highest),
            }
        };
        if cube.is_all() { "true".to_owned() } else { cube.constraints().iter().map(constraint).join(" && ") }
    }
}
