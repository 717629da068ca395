//! The language of obligations: conditions on integer variables, in negation normal form.

use std::cell::Cell;
use std::rc::Rc;

use absint_arith::{Int, Linear, Operator, Var};
use absint_budget as budget;
use rustc_hash::FxHashMap;

/// The variables above it serve only to rename those that a quantifier binds.
const LAST_FRESH: Var = Var(u32::MAX - (1 << 24));

/// Hands out variables that are used nowhere else.
pub(crate) struct Fresh(Cell<u32>);

impl Fresh {
    pub fn after(variables: usize) -> Fresh {
        Fresh(Cell::new(variables as u32))
    }

    pub fn var(&self) -> Var {
        if self.0.get() == LAST_FRESH.0 {
            budget::give_up();
        }
        Var(self.0.replace(self.0.get() + 1))
    }
}

/// Values in terms of other variables. A variable that is missing stands for itself.
pub(crate) type Store = FxHashMap<Var, Linear>;

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    Truth(bool),
    Atom(Rc<Linear>, Test),
    /// `result = left operator right`, as in C. Dividing by zero gives zero here.
    Operation(Operator, Rc<[Linear; 3]>),
    And(Rc<[Condition]>),
    Or(Rc<[Condition]>),
    /// Whether some values of the variables satisfy the body. No quantifier within binds them again.
    Exists(bool, Rc<[Var]>, Rc<Condition>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Test {
    NonNegative,
    Zero,
    /// The remainder by the first number, which is positive, is between zero and the second.
    Residue(Rc<[Int; 2]>),
}

use Condition::{And, Atom, Exists, Operation, Or, Truth};

impl Test {
    pub fn holds(&self, value: &Int) -> bool {
        match self {
            Test::NonNegative => !value.is_negative(),
            Test::Zero => value.is_zero(),
            Test::Residue(window) => value.modulo(&window[0]) <= window[1],
        }
    }
}

pub(crate) fn atom(expr: Linear, test: Test) -> Condition {
    match expr.as_constant() {
        Some(value) => Truth(test.holds(value)),
        None => Atom(expr.into(), test),
    }
}

pub(crate) fn non_negative(expr: Linear) -> Condition {
    atom(expr, Test::NonNegative)
}

pub(crate) fn equal(left: &Linear, right: &Linear) -> Condition {
    atom(left - right, Test::Zero)
}

pub(crate) fn residue(expr: Linear, modulus: Int, highest: Int) -> Condition {
    if highest.is_negative() || highest >= &modulus - 1 {
        return Truth(!highest.is_negative());
    }
    atom(expr, Test::Residue([modulus, highest].into()))
}

pub(crate) fn all(operands: impl IntoIterator<Item = Condition>) -> Condition {
    connect(operands, true)
}

pub(crate) fn any(operands: impl IntoIterator<Item = Condition>) -> Condition {
    connect(operands, false)
}

fn connect(operands: impl IntoIterator<Item = Condition>, is_and: bool) -> Condition {
    let mut kept = Vec::new();
    for operand in operands {
        match operand {
            Truth(value) if value == is_and => {}
            Truth(value) => return Truth(value),
            Or(cases) if !is_and => kept.extend_from_slice(&cases),
            operand => kept.push(operand),
        }
    }
    // Shared parts make a condition exponentially larger than its memory, and every walk comes here.
    budget::spend(1 + kept.len() / 8);
    match (kept.len(), is_and) {
        (0, _) => Truth(is_and),
        (1, _) => kept.remove(0),
        (_, true) => And(kept.into()),
        (_, false) => Or(kept.into()),
    }
}

/// An [`Operation`] always comes with a variable for its result, so this is how one is negated.
pub(crate) fn exists(vars: &[Var], body: Condition) -> Condition {
    if vars.is_empty() || matches!(body, Truth(_)) { body } else { Exists(true, vars.into(), body.into()) }
}

pub(crate) fn value(expr: &Linear, store: &Store) -> Linear {
    expr.substitute(|var| store.get(&var))
}

impl Condition {
    pub fn is_false(&self) -> bool {
        matches!(self, Truth(false))
    }

    /// If it says that a variable is a number, the two.
    pub fn as_fixed_value(&self) -> Option<(Var, Int)> {
        let Atom(expr, Test::Zero) = self else { return None };
        let [(var, a)] = expr.terms() else { return None };
        a.is_unit().then(|| (*var, -(a * expr.constant())))
    }

    pub fn not(&self) -> Condition {
        let below = |expr: &Linear| non_negative((-expr).plus(-1));
        match self {
            Truth(value) => Truth(!value),
            Atom(expr, Test::NonNegative) => below(expr),
            Atom(expr, Test::Zero) => any([below(expr), below(&-&**expr)]),
            Atom(expr, Test::Residue(window)) => {
                let [modulus, highest] = &**window;
                residue(Linear::clone(expr).plus(-highest - 1), modulus.clone(), modulus - highest - 2)
            }
            Operation(..) => Exists(false, [].into(), self.clone().into()),
            And(operands) => any(operands.iter().map(Condition::not)),
            Or(operands) => all(operands.iter().map(Condition::not)),
            Exists(truth, vars, body) => Exists(!truth, vars.clone(), body.clone()),
        }
    }

    /// The condition, said of `store`.
    ///
    /// # Soundness
    /// A quantifier must not capture a variable of the store's values, nor have its own replaced. One
    /// that would is given other variables first, above all that are in sight and all that are fresh.
    pub fn at(&self, store: &Store) -> Condition {
        if store.is_empty() {
            return self.clone();
        }
        match self {
            Atom(expr, test) if expr.vars().any(|var| store.contains_key(&var)) => {
                atom(value(expr, store), test.clone())
            }
            Truth(_) | Atom(..) => self.clone(),
            Operation(operator, terms) => {
                Operation(*operator, terms.each_ref().map(|t| value(t, store)).into())
            }
            And(operands) => all(operands.iter().map(|operand| operand.at(store))),
            Or(operands) => any(operands.iter().map(|operand| operand.at(store))),
            Exists(truth, vars, body) => {
                budget::spend(store.len() / 8);
                let in_store = || store.iter().flat_map(|(&var, value)| value.vars().chain([var]));
                if !in_store().any(|var| vars.contains(&var)) {
                    return Exists(*truth, vars.clone(), body.at(store).into());
                }
                let highest =
                    in_store().map(|var| var.0).fold(self.highest_variable().max(LAST_FRESH.0), u32::max);
                let renamed: Rc<[Var]> = (highest + 1..).map(Var).take(vars.len()).collect();
                let mut inner = store.clone();
                inner.extend(vars.iter().zip(&*renamed).map(|(&old, &new)| (old, new.into())));
                Exists(*truth, renamed, body.at(&inner).into())
            }
        }
    }

    /// The greatest number of a variable, free or bound.
    fn highest_variable(&self) -> u32 {
        budget::spend(1);
        let highest = |vars: &mut dyn Iterator<Item = Var>| vars.map(|var| var.0).max().unwrap_or(0);
        match self {
            Truth(_) => 0,
            Atom(expr, _) => highest(&mut expr.vars()),
            Operation(_, terms) => highest(&mut terms.iter().flat_map(Linear::vars)),
            And(operands) | Or(operands) => {
                operands.iter().map(Condition::highest_variable).fold(0, u32::max)
            }
            Exists(_, vars, body) => highest(&mut vars.iter().copied()).max(body.highest_variable()),
        }
    }

    /// Whether a free variable is `wanted`.
    pub fn mentions(&self, wanted: &mut dyn FnMut(Var) -> bool) -> bool {
        budget::spend(1);
        match self {
            Truth(_) => false,
            Atom(expr, _) => expr.vars().any(wanted),
            Operation(_, terms) => terms.iter().flat_map(Linear::vars).any(wanted),
            And(operands) | Or(operands) => operands.iter().any(|operand| operand.mentions(wanted)),
            Exists(_, vars, body) => body.mentions(&mut |var| !vars.contains(&var) && wanted(var)),
        }
    }

    /// Adds the operands of this conjunction, and of those within it, to `list`.
    pub fn add_conjuncts(&self, list: &mut Vec<Condition>) {
        match self {
            Truth(true) => {}
            And(operands) => operands.iter().for_each(|operand| operand.add_conjuncts(list)),
            _ => list.push(self.clone()),
        }
    }
}
