//! Terms of SMT-LIB's theory of integers, as expressions.

use absint_arith::{Comparison, Expr, Int, Operator, Var};
use absint_program::Command;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::allowance::{Allowance, weight};
use super::tree::Tree;
use crate::MAX_NESTING;
use crate::error::Mistake;
use crate::nesting::{deeper, too_deep};
use crate::terms::{all, any, compare, constant, is_simple, not, operate, selects, truth};

/// A Boolean variable is an integer one that is true unless it is zero. A Boolean term is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Int,
    Bool,
}

impl Sort {
    pub fn of(tree: &Tree) -> Result<Sort, Mistake> {
        match tree.symbol {
            Some("Int") => Ok(Sort::Int),
            Some("Bool") => Ok(Sort::Bool),
            _ => Err(tree.unsupported("a sort other than `Int` and `Bool`")),
        }
    }
}

pub(crate) type Parameters<'a> = Vec<(&'a str, Sort)>;

/// The names and sorts of `((x Int) …)`.
pub(crate) fn parameters<'a, 't>(
    declarations: impl IntoIterator<Item = &'t Tree<'a>>,
) -> Result<Parameters<'a>, Mistake>
where
    'a: 't,
{
    let parameter = |tree: &Tree<'a>| match tree.items.iter().collect_tuple() {
        Some((name, sort)) => Ok((name.name()?, Sort::of(sort)?)),
        None => Err(tree.expected("(NAME SORT)")),
    };
    declarations.into_iter().map(parameter).collect()
}

/// What each `define-fun` takes, and its body.
pub(crate) type Definitions<'a> = FxHashMap<&'a str, (Parameters<'a>, &'a Tree<'a>)>;

/// A term that `:named` labels can be used by that name.
pub(crate) fn named_terms<'a>(items: &'a [Tree<'a>]) -> Definitions<'a> {
    items.iter().flat_map(Tree::labelled).map(|(name, term)| (name, (Vec::new(), term))).collect()
}

/// Translates the terms of one rule. The rule's own variables are numbered after the state's.
pub(crate) struct Translator<'a> {
    definitions: &'a Definitions<'a>,
    pub allowance: &'a Allowance,
    scope: FxHashMap<&'a str, (Expr, Sort)>,
    /// Whether a name that nothing binds is a variable of the rule, rather than a mistake.
    pub has_free_variables: bool,
    /// Whether the terms are those of a formula, and not of a program. A division by zero then has one
    /// value that is not known, which no step can say.
    pub is_logical: bool,
    /// Give the rule's own variables their values. Taken by themselves, they never block.
    pub commands: Vec<Command>,
    variables: usize,
    depth: usize,
}

impl<'a> Translator<'a> {
    pub fn new(
        state_variables: usize,
        definitions: &'a Definitions<'a>,
        allowance: &'a Allowance,
    ) -> Translator<'a> {
        Translator {
            definitions,
            allowance,
            scope: FxHashMap::default(),
            has_free_variables: true,
            is_logical: false,
            commands: Vec::new(),
            variables: state_variables,
            depth: 0,
        }
    }

    pub fn is_bound(&self, name: &str) -> bool {
        self.scope.contains_key(name)
    }

    /// Whether the tree is a name that has no meaning yet.
    pub fn is_unbound(&self, tree: &Tree) -> bool {
        tree.symbol.is_some_and(|name| !self.is_bound(name)) && literal(tree).is_none()
    }

    /// Gives `name` a meaning, and returns the one that it had.
    pub fn bind(&mut self, name: &'a str, value: Expr, sort: Sort) -> Option<(Expr, Sort)> {
        self.scope.insert(name, (if sort == Sort::Bool { truth(value) } else { value }, sort))
    }

    /// A new variable of the rule.
    pub fn define(&mut self, value: Expr) -> Expr {
        let var = Var::new(self.variables);
        self.variables += 1;
        self.commands.push(Command::Assign(var, value));
        Expr::Var(var)
    }

    /// The condition under which a rule applies. There, and nowhere under a negation, `exists`
    /// amounts to choosing a value.
    pub fn guard(&mut self, tree: &'a Tree<'a>) -> Result<Expr, Mistake> {
        Ok(self.translate(tree, Some(Sort::Bool), true)?.0)
    }

    pub fn term(&mut self, tree: &'a Tree<'a>, sort: Sort) -> Result<Expr, Mistake> {
        Ok(self.translate(tree, Some(sort), false)?.0)
    }

    fn translate(&mut self, tree: &'a Tree<'a>, wanted: Option<Sort>, positive: bool) -> Translated {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(too_deep(tree.span.clone()));
        }
        let (expr, sort) = deeper(|| match (tree.symbol, tree.head()) {
            (Some(name), _) => self.symbol(tree, name, wanted.unwrap_or(Sort::Int)),
            (_, Some("exists" | "let")) => self.binder(tree, wanted, positive),
            (_, Some(name)) if self.definitions.contains_key(name) => self.expand(tree, name, positive),
            (_, Some(operator)) => self.application(tree, operator, positive),
            (None, None) => self.indexed_application(tree),
        })?;
        self.depth -= 1;
        self.allowance.spend(weight(&expr), tree)?;
        match wanted {
            Some(Sort::Int) if sort == Sort::Bool => {
                Err(tree.mistake("expected a number, found a condition"))
            }
            Some(Sort::Bool) if sort == Sort::Int => {
                Err(tree.mistake("expected a condition, found a number"))
            }
            _ => Ok((expr, sort)),
        }
    }

    fn symbol(&mut self, tree: &'a Tree<'a>, name: &'a str, sort: Sort) -> Translated {
        // The numeral `1` is not the variable `|1|`.
        let numeral = literal(tree).filter(|(_, sort)| *sort == Sort::Int);
        if let Some(meaning) = numeral.or_else(|| self.scope.get(name).cloned()).or_else(|| literal(tree)) {
            return Ok(meaning);
        }
        if self.definitions.contains_key(name) {
            return self.expand(tree, name, false);
        }
        let begins_constant = |first: char| first.is_ascii_digit() || "#\"".contains(first);
        if !tree.is_quoted && name.trim_start_matches('-').starts_with(begins_constant) {
            return Err(tree.unsupported("a constant that is not an integer"));
        }
        if !self.has_free_variables {
            return Err(tree.mistake(format!("`{name}` is not declared")));
        }
        let value = self.define(Expr::Nondet);
        self.bind(name, value, sort);
        Ok(self.scope[name].clone())
    }

    fn binder(&mut self, tree: &'a Tree<'a>, wanted: Option<Sort>, positive: bool) -> Translated {
        let [bindings, body] = tree.operands()[..] else {
            return Err(tree.mistake("expected a list of variables and a term"));
        };
        let mut values = Vec::new();
        if tree.head() == Some("let") {
            for binding in &bindings.items {
                let (name, term) =
                    binding.items.iter().collect_tuple().ok_or_else(|| binding.expected("(NAME TERM)"))?;
                let (value, sort) = self.translate(term, None, false)?;
                values.push((name.name()?, self.shared(value), sort));
            }
        } else if positive {
            self.allowance.spend(bindings.items.len(), tree)?;
            for (name, sort) in parameters(&bindings.items)? {
                values.push((name, self.define(Expr::Nondet), sort));
            }
        } else {
            return Err(tree.unsupported("`exists` under a negation or inside a term"));
        }
        let hidden =
            values.into_iter().map(|(name, value, sort)| (name, self.bind(name, value, sort))).collect_vec();
        let result = self.translate(body, wanted, positive);
        for (name, meaning) in hidden.into_iter().rev() {
            match meaning {
                Some(meaning) => self.scope.insert(name, meaning),
                None => self.scope.remove(name),
            };
        }
        result
    }

    fn expand(&mut self, tree: &'a Tree<'a>, name: &str, positive: bool) -> Translated {
        let ((parameters, body), operands) = (&self.definitions[name], tree.operands());
        if operands.len() != parameters.len() {
            return Err(tree.mistake(format!("`{name}` takes {} arguments", parameters.len())));
        }
        let mut scope = FxHashMap::default();
        for (&(parameter, sort), operand) in parameters.iter().zip(operands) {
            let value = self.term(operand, sort)?;
            scope.insert(parameter, (self.shared(value), sort));
        }
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.has_free_variables));
        let result = self.translate(body, None, positive);
        (self.scope, self.has_free_variables) = outer;
        result
    }

    fn application(&mut self, tree: &'a Tree<'a>, operator: &str, positive: bool) -> Translated {
        let operands = tree.operands();
        let mut each = |sort, positive| -> Result<Vec<Expr>, Mistake> {
            operands.iter().map(|operand| Ok(self.translate(operand, Some(sort), positive)?.0)).collect()
        };
        let condition = match (operator, &operands[..]) {
            ("and", _) => all(each(Sort::Bool, positive)?),
            ("or", _) => any(each(Sort::Bool, positive)?),
            ("not", [operand]) => not(self.term(operand, Sort::Bool)?),
            ("=>", [premises @ .., conclusion]) => {
                let premises: Vec<Expr> = premises.iter().map(|p| self.term(p, Sort::Bool)).try_collect()?;
                any([not(all(premises)), self.translate(conclusion, Some(Sort::Bool), positive)?.0])
            }
            ("xor", [_, _, ..]) => {
                let count = Expr::Sum(each(Sort::Bool, false)?);
                truth(operate(Operator::Rem, count, constant(2)))
            }
            ("=" | "distinct" | "<" | "<=" | ">" | ">=", [_, _, ..]) => {
                self.chain(tree, operator, &operands)?
            }
            ("ite", [condition, then, otherwise]) => {
                let condition = self.term(condition, Sort::Bool)?;
                let (values, sort) = self.of_one_sort(&[then, otherwise])?;
                let (then, otherwise) = values.into_iter().collect_tuple().expect("two terms were given");
                if sort == Sort::Int || !self.is_logical {
                    return Ok((self.choose(condition, [then, otherwise]), sort));
                }
                let condition = self.shared(condition);
                any([all([condition.clone(), then]), all([not(condition), otherwise])])
            }
            ("+" | "-" | "*" | "div" | "mod" | "abs" | "^", [_, ..]) => {
                let values = each(Sort::Int, false)?;
                return Ok((self.arithmetic(tree, operator, values)?, Sort::Int));
            }
            ("not" | "=>" | "xor" | "=" | "distinct" | "<" | "<=" | ">" | ">=" | "ite", _) | (_, []) => {
                return Err(tree.mistake(format!("`{operator}` cannot have {} operands", operands.len())));
            }
            ("forall" | "/", _) => return Err(tree.unsupported(&format!("`{operator}`"))),
            _ => return Err(tree.unsupported("a function symbol inside a term")),
        };
        Ok((condition, Sort::Bool))
    }

    /// `((_ divisible N) TERM)` is the theory's only one.
    fn indexed_application(&mut self, tree: &'a Tree<'a>) -> Translated {
        let divisor = match tree.items.front().and_then(Tree::symbols).as_deref() {
            Some(["_", "divisible", digits]) => digits.parse().ok().filter(Int::is_positive),
            _ => return Err(tree.mistake("expected an operator")),
        };
        let (Some(divisor), [operand]) = (divisor, &tree.operands()[..]) else {
            return Err(tree.expected("((_ divisible POSITIVE) TERM)"));
        };
        let remainder = operate(Operator::Rem, self.term(operand, Sort::Int)?, Expr::Const(divisor));
        Ok((compare(remainder, Comparison::Eq, constant(0)), Sort::Bool))
    }

    /// The sort is that of the first term that has one already.
    fn of_one_sort(&mut self, trees: &[&'a Tree<'a>]) -> Result<(Vec<Expr>, Sort), Mistake> {
        let first = trees.iter().position(|tree| !self.is_unbound(tree)).unwrap_or(0);
        let (value, sort) = self.translate(trees[first], None, false)?;
        let others = trees[..first].iter().chain(&trees[first + 1..]);
        let mut values: Vec<Expr> = others.map(|tree| self.term(tree, sort)).try_collect()?;
        values.insert(first, value);
        Ok((values, sort))
    }

    fn chain(&mut self, tree: &Tree, operator: &str, operands: &[&'a Tree<'a>]) -> Result<Expr, Mistake> {
        let comparison = match operator {
            "=" => Comparison::Eq,
            "distinct" => Comparison::Ne,
            "<" => Comparison::Lt,
            "<=" => Comparison::Le,
            ">" => Comparison::Gt,
            _ => Comparison::Ge,
        };
        let mut values = match comparison {
            Comparison::Eq | Comparison::Ne => self.of_one_sort(operands)?.0,
            _ => operands.iter().map(|operand| self.term(operand, Sort::Int)).try_collect()?,
        };
        if values.len() > 2 {
            if comparison == Comparison::Ne {
                self.allowance.spend(values.iter().map(weight).sum::<usize>() * values.len(), tree)?;
            }
            values = values.into_iter().map(|value| self.shared(value)).collect();
        }
        let (values, holds) = (values.into_iter(), |(a, b)| compare(a, comparison, b));
        Ok(match comparison {
            Comparison::Ne => all(values.tuple_combinations().map(holds)),
            _ => all(values.tuple_windows().map(holds)),
        })
    }

    /// The value as an expression that can be repeated.
    pub fn shared(&mut self, value: Expr) -> Expr {
        if is_simple(&value) { value } else { self.define(value) }
    }

    /// The first of `values` where the condition is true, and elsewhere the second.
    pub fn choose(&mut self, condition: Expr, values: [Expr; 2]) -> Expr {
        let result = self.define(Expr::Nondet);
        self.commands.push(Command::Assume(selects(&result, condition, values)));
        result
    }
}

fn literal(tree: &Tree) -> Option<(Expr, Sort)> {
    let name = tree.symbol?;
    let digits = name.strip_prefix('-').unwrap_or(name);
    match name {
        "true" | "false" => Some((constant((name == "true").into()), Sort::Bool)),
        _ if !tree.is_quoted && digits.bytes().all(|digit| digit.is_ascii_digit()) => {
            Some((Expr::Const(name.parse().ok()?), Sort::Int))
        }
        _ => None,
    }
}

type Translated = Result<(Expr, Sort), Mistake>;
