//! Linear constraints over the integers, always in normal form.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::{Int, Linear, Point, Var};

/// An inequality, an equality or a condition on a remainder.
///
/// The coefficients have no common divisor, and bounds are rounded inward: `2x ≥ 1` is `x ≥ 1`.
/// A constraint without variables is `0 ≥ 0` or `-1 ≥ 0`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constraint {
    expr: Linear,
    relation: Relation,
}

/// What a [`Constraint`] says of its expression.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    Zero,
    NonNegative,
    Residue(Box<Window>),
}

/// The numbers whose remainder by `modulus` lies in `0..=highest`, with `highest < modulus - 1`.
///
/// Divisibility is `highest == 0`. The complement of a window is one window again, so negation
/// costs the same whatever the modulus.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Window {
    pub modulus: Int,
    pub highest: Int,
}

impl Constraint {
    pub fn truth(value: bool) -> Constraint {
        Constraint { expr: Linear::from(i64::from(value) - 1), relation: Relation::NonNegative }
    }

    /// `expr ≥ 0`.
    pub fn non_negative(expr: Linear) -> Constraint {
        if let Some(value) = expr.as_constant() {
            return Constraint::truth(!value.is_negative());
        }
        let content = expr.content();
        Constraint { expr: expr.divided_by(&content), relation: Relation::NonNegative }
    }

    /// `expr > 0`.
    pub fn positive(expr: Linear) -> Constraint {
        Constraint::non_negative(expr.plus(-1))
    }

    /// `expr = 0`.
    pub fn zero(expr: Linear) -> Constraint {
        if let Some(value) = expr.as_constant() {
            return Constraint::truth(value.is_zero());
        }
        let content = expr.content();
        if !content.is_one() && !expr.constant().modulo(&content).is_zero() {
            return Constraint::truth(false);
        }
        let divisor = if expr.leads_negative() { -content } else { content };
        Constraint { expr: expr.divided_by(&divisor), relation: Relation::Zero }
    }

    /// `modulus` divides `expr`. The modulus must be positive.
    pub fn divisible(expr: Linear, modulus: &Int) -> Constraint {
        Constraint::residue(expr, modulus, &Int::ZERO)
    }

    /// `expr mod modulus ≤ highest`. The modulus must be positive.
    pub fn residue(expr: Linear, modulus: &Int, highest: &Int) -> Constraint {
        // With g dividing the modulus and the coefficients, expr mod g is a constant that can be
        // taken off both sides.
        let common = expr.content().gcd(modulus);
        let highest = (highest - expr.constant().modulo(&common)).div_floor(&common);
        let modulus = modulus.div_trunc(&common);
        if highest.is_negative() || highest >= &modulus - 1 {
            return Constraint::truth(!highest.is_negative());
        }
        let mut expr = reduced(&expr.divided_by(&common), &modulus);
        let inverse = Some(&expr.terms()[0].1)
            .filter(|lead| !lead.is_one())
            .and_then(|lead| lead.inverse_modulo(&modulus));
        // A window of one residue, or of all but one, survives multiplication by a unit.
        match inverse {
            Some(inverse) if highest.is_zero() => expr = expr.times(&inverse),
            Some(inverse) if highest == &modulus - 2 => expr = expr.plus(1).times(&inverse).plus(-1),
            _ if expr.leads_negative() => expr = (-&expr).plus(highest.clone()),
            _ => {}
        }
        Constraint {
            expr: reduced(&expr, &modulus),
            relation: Relation::Residue(Box::new(Window { modulus, highest })),
        }
    }

    #[inline]
    pub fn expr(&self) -> &Linear {
        &self.expr
    }

    #[inline]
    pub fn relation(&self) -> &Relation {
        &self.relation
    }

    #[inline]
    pub fn is_equality(&self) -> bool {
        matches!(self.relation, Relation::Zero)
    }

    #[inline]
    pub fn is_inequality(&self) -> bool {
        matches!(self.relation, Relation::NonNegative)
    }

    #[inline]
    pub fn window(&self) -> Option<&Window> {
        match &self.relation {
            Relation::Residue(window) => Some(window),
            _ => None,
        }
    }

    /// The truth value, if no variable occurs.
    #[inline]
    pub fn as_truth(&self) -> Option<bool> {
        self.expr.as_constant().map(Int::is_zero)
    }

    #[inline]
    pub fn holds_at(&self, point: &Point) -> bool {
        self.accepts(&self.expr.value_at(point))
    }

    /// Whether it holds where its expression has this value.
    #[inline]
    pub(crate) fn accepts(&self, value: &Int) -> bool {
        match &self.relation {
            Relation::Zero => value.is_zero(),
            Relation::NonNegative => !value.is_negative(),
            Relation::Residue(window) => value.modulo(&window.modulus) <= window.highest,
        }
    }

    /// Disjoint constraints whose union is the complement: two for an equality, else one.
    pub fn negations(&self) -> SmallVec<[Constraint; 2]> {
        match &self.relation {
            Relation::NonNegative => smallvec![Constraint::positive(-&self.expr)],
            Relation::Zero => {
                smallvec![Constraint::positive(-&self.expr), Constraint::positive(self.expr.clone())]
            }
            Relation::Residue(window) => {
                let Window { modulus, highest } = &**window;
                smallvec![Constraint::residue(
                    self.expr.clone().plus(-highest - 1),
                    modulus,
                    &(modulus - highest - 2)
                )]
            }
        }
    }

    /// The two inequalities of an equality; any other constraint by itself.
    pub fn halves(&self) -> SmallVec<[Constraint; 2]> {
        match self.relation {
            Relation::Zero => {
                smallvec![Constraint::non_negative(self.expr.clone()), Constraint::non_negative(-&self.expr)]
            }
            _ => smallvec![self.clone()],
        }
    }

    /// The same relation, said of another expression.
    pub fn with_expr(&self, expr: Linear) -> Constraint {
        match &self.relation {
            Relation::Zero => Constraint::zero(expr),
            Relation::NonNegative => Constraint::non_negative(expr),
            Relation::Residue(window) => Constraint::residue(expr, &window.modulus, &window.highest),
        }
    }

    /// See [`Linear::substitute`].
    pub fn substitute<'a>(&self, value: impl Fn(Var) -> Option<&'a Linear>) -> Constraint {
        if self.expr.vars().all(|var| value(var).is_none()) {
            return self.clone();
        }
        self.with_expr(self.expr.substitute(value))
    }

    pub fn rename(&self, name: impl Fn(Var) -> Var) -> Constraint {
        self.with_expr(self.expr.rename(name))
    }

    /// A constraint without `var` that is equivalent to this one wherever `equation` is zero.
    pub(crate) fn eliminate(&self, var: Var, equation: &Linear) -> Constraint {
        let (Some(value), Some(pivot)) = (self.expr.coefficient(var), equation.coefficient(var)) else {
            return self.clone();
        };
        let scale = pivot.abs();
        let expr =
            self.expr.combine(&scale, equation, &if pivot.is_negative() { value.clone() } else { -value });
        match self.window() {
            Some(window) => {
                Constraint::residue(expr, &(&window.modulus * &scale), &(&window.highest * &scale))
            }
            None => self.with_expr(expr),
        }
    }
}

/// `expr` with the coefficients nearest to zero, and the least constant, of its class.
fn reduced(expr: &Linear, modulus: &Int) -> Linear {
    let nearest = |a: &Int| {
        let remainder = a.modulo(modulus);
        if &remainder * 2 > *modulus { remainder - modulus } else { remainder }
    };
    Linear::new(expr.terms().iter().map(|(var, a)| (*var, nearest(a))), expr.constant().modulo(modulus))
}

impl fmt::Debug for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::Infix(&[]).constraint(self))
    }
}
