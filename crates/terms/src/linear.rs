//! Linear constraints as terms.

use absint_arith::{Comparison, Constraint, Linear, Operator, Relation};

use crate::terms::{Boolean, Integer, Terms, Variable};

impl Terms {
    pub fn linear(&mut self, expr: &Linear) -> Integer {
        let mut operands = vec![self.constant(expr.constant().clone())];
        for (var, coefficient) in expr.terms() {
            let factors = [self.constant(coefficient.clone()), self.variable(Variable::State(*var))];
            operands.push(self.binary(Operator::Mul, factors, None));
        }
        self.sum(operands)
    }

    pub fn difference(&mut self, left: Integer, right: Integer) -> Integer {
        let operands = vec![left, self.negation(right)];
        self.sum(operands)
    }

    /// The remainder that is never negative, by a `modulus` that is positive.
    pub fn modulo(&mut self, value: Integer, modulus: Integer) -> Integer {
        let truncated = self.binary(Operator::Rem, [value, modulus], None);
        let positive = self.sum(vec![truncated, modulus]);
        self.binary(Operator::Rem, [positive, modulus], None)
    }

    pub fn constraint(&mut self, constraint: &Constraint) -> Boolean {
        let (value, zero) = (self.linear(constraint.expr()), self.constant(0));
        match constraint.relation() {
            Relation::Zero => self.compare(Comparison::Eq, [value, zero]),
            Relation::NonNegative => self.compare(Comparison::Ge, [value, zero]),
            Relation::Residue(window) => {
                let [modulus, highest] =
                    [&window.modulus, &window.highest].map(|bound| self.constant(bound.clone()));
                let remainder = self.modulo(value, modulus);
                self.compare(Comparison::Le, [remainder, highest])
            }
        }
    }

    /// The union of some conjunctions.
    pub fn any_of<'a>(&mut self, conjunctions: impl IntoIterator<Item = &'a [Constraint]>) -> Boolean {
        let mut cases = Vec::new();
        for constraints in conjunctions {
            let conjuncts = constraints.iter().map(|constraint| self.constraint(constraint)).collect();
            cases.push(self.and(conjuncts));
        }
        self.or(cases)
    }
}
