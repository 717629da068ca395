//! From shared terms to Z3's, each once.

use absint_arith::{Comparison, Int, Operator};
use absint_terms::{Boolean, BooleanNode, Integer, IntegerNode, Terms, Variable, deeper};
use rustc_hash::FxHashMap;
use z3::ast::{self, Bool, Dynamic};

use crate::encode::{numeral, variable};

/// The width of a `&` that is encoded exactly: a sign, and the bits of an `unsigned long long`.
const EXACT_BITS: u32 = 65;

/// It has to be given the same [`Terms`] each time, which may have grown meanwhile.
#[derive(Default)]
pub(crate) struct Encoder {
    integers: FxHashMap<Integer, ast::Int>,
    booleans: FxHashMap<Boolean, Bool>,
    /// For each `&`, the condition under which its encoding is exact. Elsewhere it has any value.
    pub is_exact: FxHashMap<Integer, Bool>,
    /// Whether an operation that is not linear has any value.
    is_linear: bool,
    /// Those that the encoded terms mention.
    pub constants: Vec<Dynamic>,
    /// The variables that are only compared with zero, and so are encoded as Booleans.
    flags: FxHashMap<Integer, Bool>,
}

impl Encoder {
    pub fn linear() -> Encoder {
        Encoder { is_linear: true, ..Encoder::default() }
    }

    /// Encodes `variable` as a Boolean, which is true unless it is zero. No term may use it otherwise.
    pub fn add_flag(&mut self, variable: Integer) {
        let flag = Bool::fresh_const("flag");
        self.constants.push(flag.clone().into());
        self.flags.insert(variable, flag);
    }

    /// That `term` is not zero, if it is a flag or can only be zero or one.
    pub fn truth(&mut self, terms: &Terms, term: Integer) -> Option<Bool> {
        match &terms[term] {
            IntegerNode::Indicator(condition) => Some(deeper(|| self.boolean(terms, *condition))),
            IntegerNode::Constant(value) if value.is_zero() || value.is_one() => {
                Some(Bool::from_bool(value.is_one()))
            }
            _ => self.flags.get(&term).cloned(),
        }
    }

    fn noted(&mut self, constant: ast::Int) -> ast::Int {
        self.constants.push(constant.clone().into());
        constant
    }

    pub fn boolean(&mut self, terms: &Terms, term: Boolean) -> Bool {
        if let Some(known) = self.booleans.get(&term) {
            return known.clone();
        }
        let mut all = |operands: &[Boolean]| {
            operands.iter().map(|&operand| self.boolean(terms, operand)).collect::<Vec<_>>()
        };
        let encoded = match &terms[term] {
            BooleanNode::Constant(value) => Bool::from_bool(*value),
            BooleanNode::Not(operand) => deeper(|| self.boolean(terms, *operand)).not(),
            BooleanNode::And(operands) => Bool::and(&deeper(|| all(operands))),
            BooleanNode::Or(operands) => Bool::or(&deeper(|| all(operands))),
            BooleanNode::Compare(comparison, operands) => {
                if let Comparison::Eq | Comparison::Ne = comparison
                    && let [Some(left), Some(right)] = operands.map(|operand| self.truth(terms, operand))
                {
                    let are_equal = match right.as_bool() {
                        Some(truth) => {
                            if truth {
                                left
                            } else {
                                left.not()
                            }
                        }
                        None => left.eq(right),
                    };
                    let encoded = if *comparison == Comparison::Eq { are_equal } else { are_equal.not() };
                    return self.booleans.entry(term).or_insert(encoded).clone();
                }
                let [left, right] = operands.map(|operand| self.integer(terms, operand));
                match comparison {
                    Comparison::Eq => left.eq(right),
                    Comparison::Ne => left.ne(right),
                    Comparison::Lt => left.lt(right),
                    Comparison::Le => left.le(right),
                    Comparison::Gt => left.gt(right),
                    Comparison::Ge => left.ge(right),
                }
            }
        };
        self.booleans.entry(term).or_insert(encoded).clone()
    }

    pub fn integer(&mut self, terms: &Terms, term: Integer) -> ast::Int {
        if let Some(known) = self.integers.get(&term) {
            return known.clone();
        }
        let encoded = deeper(|| match &terms[term] {
            IntegerNode::Constant(value) => numeral(value),
            IntegerNode::Variable(Variable::State(var)) => self.noted(variable(*var)),
            IntegerNode::Variable(Variable::Choice(_)) => self.noted(ast::Int::fresh_const("choice")),
            IntegerNode::Negation(operand) => self.integer(terms, *operand).unary_minus(),
            IntegerNode::Sum(operands) => ast::Int::add(
                &operands.iter().map(|&operand| self.integer(terms, operand)).collect::<Vec<_>>(),
            ),
            IntegerNode::Indicator(condition) => {
                self.boolean(terms, *condition).ite(&numeral(&Int::ONE), &numeral(&Int::ZERO))
            }
            IntegerNode::Binary { operator, operands, by_zero } => {
                let [left, right] = &operands.map(|operand| self.integer(terms, operand));
                let value = match (operator, operands.map(|operand| terms.as_constant(operand))) {
                    (Operator::And, [_, Some(mask)]) => masked(left, mask),
                    (Operator::And, [Some(mask), _]) => masked(right, mask),
                    (Operator::Mul, [None, None])
                    | (Operator::Div | Operator::Rem | Operator::And, [_, None])
                        if self.is_linear =>
                    {
                        return self.noted(ast::Int::fresh_const("result"));
                    }
                    _ => self.operation(term, *operator, left, right),
                };
                by_zero
                    .map_or(value.clone(), |by_zero| right.eq(0).ite(&self.integer(terms, by_zero), &value))
            }
        });
        self.integers.entry(term).or_insert(encoded).clone()
    }

    /// SMT-LIB's division leaves a remainder that is never negative, so it agrees with C's on a
    /// dividend that is not negative; and C's is odd in the dividend.
    fn operation(
        &mut self,
        term: Integer,
        operator: Operator,
        left: &ast::Int,
        right: &ast::Int,
    ) -> ast::Int {
        let apply = match operator {
            Operator::Mul => return left * right,
            Operator::And => {
                // Z3 has bit operations only on numbers of a fixed width.
                let [a, b] = [left, right].map(|operand| ast::BV::from_int(operand, EXACT_BITS));
                let fits = Bool::and(&[a.to_int(true).eq(left), b.to_int(true).eq(right)]);
                let fits = self.is_exact.entry(term).or_insert(fits);
                return fits.ite(&a.bvand(&b).to_int(true), &ast::Int::fresh_const("bits"));
            }
            Operator::Div => |left: &ast::Int, right: &ast::Int| ast::Int::div(left, right),
            Operator::Rem => |left: &ast::Int, right: &ast::Int| left.modulo(right),
        };
        left.ge(0).ite(&apply(left, right), &apply(&left.unary_minus(), right).unary_minus())
    }
}

/// `value & mask`, exactly: a run of ones keeps the difference of two remainders.
fn masked(value: &ast::Int, mask: &Int) -> ast::Int {
    if mask.is_negative() {
        return value - masked(value, &(-mask - 1));
    }
    let ones = mask.bit_runs().into_iter().filter(|run| run.2);
    ones.fold(numeral(&Int::ZERO), |sum, (low, high, _)| {
        sum + value.modulo(numeral(&high)) - value.modulo(numeral(&low))
    })
}
