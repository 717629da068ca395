//! The orders in which C lets the parts of an expression be evaluated.
//!
//! An *event* is a read, a write, a call, or an operator that puts its own operands in sequence. It
//! comes after the events within it, and in no order with any other. Two such events *conflict* if
//! their order can matter. The expression is lowered once for each way to order the conflicts, with
//! those events evaluated ahead of the rest.

use absint_budget as budget;
use absint_program::{Conventions, InputOrigin};
use itertools::{Itertools, iproduct};

use super::effects::is_arithmetic;
use super::lowering::{Lowered, Lowering};
use super::scope::{Callee, Place, Summary};
use super::value::Value;
use crate::c::syntax::{Expression, Kind};
use crate::error::Mistake;

const MOST_ORDERS: usize = 64;

struct Event<'a> {
    expression: &'a Expression<'a>,
    /// Events are listed after those within them, which begin at this index.
    first: usize,
    /// One for each thing that it does. Something else could come between two of them.
    parts: Vec<Part<'a>>,
}

struct Part<'a> {
    effects: Summary<'a>,
    /// Whether C lets nothing overlap it, as with a call. If neither of two conflicting parts is,
    /// the behaviour is undefined.
    is_indivisible: bool,
}

impl Part<'_> {
    fn is_active(&self) -> bool {
        !self.effects.writes.is_empty() || self.effects.may_stop
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Conflict {
    None,
    /// One may fail, or leave a trace, only if the other has not stopped the run first.
    Control,
    Data,
}

impl<'a> Lowering<'a> {
    /// Has `evaluate` lower `expression` in each order that can make a difference.
    pub(super) fn in_every_order(
        &mut self,
        expression: &'a Expression<'a>,
        evaluate: impl Fn(&mut Self) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let has_inner_effects = expression.operands.iter().any(|expression| self.has_effects(expression));
        if self.is_unrecorded() || self.is_detached || !has_inner_effects || self.is_in_sequence(expression) {
            return evaluate(self);
        }
        let mut events = Vec::new();
        self.collect(expression, false, &mut events)?;
        // Each event that does more than read is compared with all the others.
        let parts = events.iter().flat_map(|event| &event.parts);
        self.steps.count(parts.clone().filter(|part| part.is_active()).count() * parts.count());
        self.check_size(&expression.span)?;
        let (orders, early) = (self.orders(&events, expression)?, self.checked_early(expression, &events));
        if orders.len() == 1 && early.is_empty() {
            return evaluate(self);
        }
        self.steps.resume();
        let outer = self.evaluated.clone();
        let involved =
            orders.iter().flatten().map(|&index| &events[index].expression.span).unique().collect_vec();
        for operand in early {
            if involved.iter().all(|span| span.end <= operand.span.start || operand.span.end <= span.start) {
                self.evaluate_ahead(operand)?;
            }
        }
        let (before, ahead, mut arms) = (self.steps.take(), self.evaluated.clone(), Vec::new());
        for order in &orders {
            self.steps.restore(&before);
            if orders.len() > 1 {
                self.note_input(InputOrigin::Other("an order of evaluation".to_owned(), None));
            }
            order.iter().try_for_each(|&index| self.evaluate_ahead(events[index].expression))?;
            let value = evaluate(self)?;
            self.evaluated.clone_from(&ahead);
            arms.push((self.steps.take(), value));
        }
        self.evaluated = outer;
        let ty = arms[0].1.ty();
        self.merge(arms, ty, &expression.span)
    }

    fn evaluate_ahead(&mut self, expression: &'a Expression<'a>) -> Lowered {
        let mut value = self.value(expression)?;
        self.pin(&mut value);
        self.evaluated.insert(expression, value);
        Ok(())
    }

    /// Whether the operator evaluates its operands one after another, each as a full expression.
    fn is_in_sequence(&self, expression: &Expression<'a>) -> bool {
        match &expression.kind {
            Kind::Chain(signs) => matches!(signs[0], "&&" | "||" | ","),
            Kind::Conditional | Kind::Statements(_) | Kind::Generic(_) => true,
            Kind::Call => matches!(self.callee(expression), Ok((_, Callee::Builtin(own))) if own.is_syntax()),
            _ => false,
        }
    }

    /// Adds the events of `expression`, which is not read if only its place is wanted.
    fn collect(
        &mut self,
        expression: &'a Expression<'a>,
        is_place: bool,
        events: &mut Vec<Event<'a>>,
    ) -> Lowered {
        let (Expression { kind, operands, span, .. }, first) = (expression, events.len());
        let is_in_sequence = self.is_in_sequence(expression);
        let is_write = matches!(kind, Kind::Assign(_) | Kind::Postfix(_) | Kind::Prefix("++" | "--"));
        if let Kind::Prefix("sizeof") | Kind::AlignOf(_) = kind {
            return Ok(());
        }
        for (index, operand) in operands.iter().enumerate().skip(matches!(kind, Kind::Call).into()) {
            let is_place = index == 0 && (is_write || matches!(kind, Kind::Prefix("&") | Kind::Member(_)));
            self.nested(span, |this| this.collect(operand, is_place, events))?;
        }
        let mut parts = if is_in_sequence {
            events.drain(first..).flat_map(|event| event.parts).collect()
        } else {
            Vec::new()
        };
        let mut effects = Summary::default();
        match kind {
            Kind::Call => effects = Summary::clone(&self.summary_of_call(expression)),
            Kind::Statements(_) => effects = self.summary_of(expression),
            _ if is_write => {
                let place = self.place_of(&operands[0]);
                if matches!(place, Some(Place::Variable(_)))
                    && operands[1..].iter().any(|expression| self.leaves_write(expression, place))
                {
                    return Err(unsequenced(expression));
                }
                effects.writes.extend(place);
            }
            _ => effects.reads.extend(self.place_of(expression).filter(|_| !is_place)),
        }
        if effects.may_stop || effects.may_fail || !effects.reads.is_empty() || !effects.writes.is_empty() {
            parts.push(Part { effects, is_indivisible: matches!(kind, Kind::Call | Kind::Statements(_)) });
        }
        if !parts.is_empty() {
            events.push(Event { expression, first, parts });
        }
        Ok(())
    }

    /// Whether `expression` writes to `place` with no sequence point after that.
    fn leaves_write(&self, expression: &Expression<'a>, place: Option<Place<'a>>) -> bool {
        budget::spend(1);
        let Expression { kind, operands, .. } = expression;
        let last = match kind {
            Kind::Assign(_) | Kind::Postfix(_) | Kind::Prefix("++" | "--")
                if self.place_of(&operands[0]) == place =>
            {
                return true;
            }
            Kind::Call | Kind::Generic(_) | Kind::Prefix("sizeof") => &[],
            Kind::Conditional => &operands[1..],
            Kind::Chain(_) if self.is_in_sequence(expression) => &operands[operands.len() - 1..],
            _ => &operands[..],
        };
        last.iter().any(|expression| self.leaves_write(expression, place))
    }

    fn conflict(&self, first: &Part<'a>, second: &Part<'a>) -> Conflict {
        let is_seen = |part: &Part| {
            part.effects
                .writes
                .iter()
                .any(|place| !matches!(place, Place::Variable(var) if !self.lasting.contains_key(var)))
        };
        let one_way = |Part { effects: summary, .. }: &Part<'a>, other @ Part { effects, .. }: &Part<'a>| {
            budget::spend(1 + summary.writes.len() * (effects.reads.len() + effects.writes.len()));
            let used = effects.reads.iter().chain(&effects.writes);
            if iproduct!(&summary.writes, used).any(|(a, b)| self.overlap(*a, *b)) {
                Conflict::Data
            } else if summary.may_stop && (effects.may_fail || is_seen(other)) {
                Conflict::Control
            } else {
                Conflict::None
            }
        };
        // A call takes steps of its own, so a formula can see which of two globals changes first.
        let changes_global = |part: &Part| {
            part.effects
                .writes
                .iter()
                .any(|place| matches!(place, Place::Variable(var) if self.lasting.contains_key(var)))
        };
        match (one_way(first, second), one_way(second, first)) {
            _ if (first.is_indivisible || second.is_indivisible)
                && changes_global(first)
                && changes_global(second) =>
            {
                Conflict::Data
            }
            (one, other) if one < other => other,
            (one, _) => one,
        }
    }

    /// Each is a list of the events to evaluate ahead.
    fn orders(&self, events: &[Event<'a>], whole: &Expression) -> Lowered<Vec<Vec<usize>>> {
        let is_passive = |event: &Event| !event.parts.iter().any(Part::is_active);
        let (mut conflicts, mut has_data) = (Vec::new(), false);
        let mut conflicting_parts = vec![Vec::new(); events.len()];
        for (a, b) in iproduct!(events.iter().positions(|event| !is_passive(event)), 0..events.len()) {
            budget::spend(1);
            if events[a.max(b)].first <= a.min(b) || (b < a && !is_passive(&events[b])) {
                continue;
            }
            for ((i, first), (j, second)) in
                iproduct!(events[a].parts.iter().enumerate(), events[b].parts.iter().enumerate())
            {
                let conflict = self.conflict(first, second);
                if conflict == Conflict::None {
                    continue;
                }
                let is_certain = |part: &Part| {
                    !part.is_indivisible
                        && !part.effects.reads.iter().chain(&part.effects.writes).contains(&Place::Indirect)
                };
                if is_certain(first) && is_certain(second) {
                    return Err(unsequenced(whole));
                }
                has_data |= conflict == Conflict::Data;
                conflicts.push((a.min(b), a.max(b)));
                conflicting_parts[a].extend((conflict == Conflict::Data).then_some(i));
                conflicting_parts[b].extend((conflict == Conflict::Data).then_some(j));
            }
        }
        let involved =
            conflicts.iter().flat_map(|conflict| [conflict.0, conflict.1]).sorted().dedup().collect_vec();
        let too_many = || {
            Mistake::new(
                whole.span.clone(),
                "the order of evaluation matters here, in too many ways to follow",
            )
            .help("give the calls statements of their own")
        };
        if involved.len() > MOST_ORDERS || conflicting_parts.iter().any(|parts| !parts.iter().all_equal()) {
            return Err(too_many());
        }
        if !has_data && !involved.is_empty() {
            // Whatever can happen does so where one of them comes first.
            return Ok(involved.into_iter().map(|index| vec![index]).collect());
        }
        let conflicts: rustc_hash::FxHashSet<_> = conflicts.into_iter().collect();
        let is_within = |a: usize, b: usize| (events[b].first..b).contains(&a);
        let commute =
            |a: usize, b: usize| !conflicts.contains(&(a.min(b), a.max(b))) && !is_within(a.min(b), a.max(b));
        // Of the orders that differ only in events that commute, the least is taken.
        let (mut pending, mut orders) = (vec![Vec::new()], Vec::new());
        while let Some(order) = pending.pop() {
            budget::spend(1 + involved.len().pow(2));
            let left = involved.iter().copied().filter(|part| !order.contains(part)).collect_vec();
            for &next in left.iter().rev().filter(|&&next| !left.iter().any(|&other| is_within(other, next)))
            {
                if order
                    .iter()
                    .rev()
                    .take_while(|&&earlier| commute(earlier, next))
                    .all(|&earlier| earlier < next)
                {
                    pending.push([&order[..], &[next]].concat());
                }
            }
            orders.extend(left.is_empty().then_some(order));
            if orders.len() > MOST_ORDERS {
                return Err(too_many());
            }
        }
        Ok(orders)
    }

    /// The operands without effects that may be undefined, if a call could stop the run before them.
    fn checked_early(&self, whole: &'a Expression<'a>, events: &[Event<'a>]) -> Vec<&'a Expression<'a>> {
        let stopping =
            events.iter().filter(|event| event.parts.iter().any(|part| part.effects.may_stop)).collect_vec();
        let (mut early, mut pending) = (Vec::new(), vec![whole]);
        while let Some(expression) = pending.pop().filter(|_| self.conventions == Conventions::Gcc) {
            let is_beside = |event: &&Event| {
                let span = &event.expression.span;
                span.end <= expression.span.start || expression.span.end <= span.start
            };
            if self.has_effects(expression) {
                pending.extend(expression.operands.iter().filter(|_| !self.is_in_sequence(expression)));
            } else if stopping.iter().any(is_beside) && !self.is_object(expression) {
                let (mut is_checked, mut reads_input) = (false, false);
                expression.walk(&mut |part| {
                    is_checked |= is_arithmetic(part);
                    reads_input |= matches!(part.kind, Kind::Call);
                });
                early.extend((is_checked && !reads_input).then_some(expression));
            }
        }
        early
    }
}

fn unsequenced(expression: &Expression) -> Mistake {
    Mistake::new(
        expression.span.clone(),
        "this changes a variable and uses it again in no order, which is undefined",
    )
    .help("give the change a statement of its own")
}
