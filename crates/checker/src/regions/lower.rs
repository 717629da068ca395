//! The lower bound: steps that the product can take, and the stores that win by them.

use absint_arith::{Linear, Var};
use absint_certificate::{
    self as written, Advance, Gain, Goal, Lower, Marks, Origin, Termination, Text, Tour,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::product::{Product, Rules, is_as_fair, together};
use super::termination::Graph;
use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, Test, all, any, non_negative, value};
use crate::error::{Error, ensure, entry, numbered};
use crate::semantics::Effect;

/// From each state at the first node, whatever the effect allows is done by one or more moves to
/// the second, as far as live variables go, and at least as fairly as the marks say.
struct Step<'a> {
    nodes: [usize; 2],
    effect: Effect,
    marks: &'a Marks,
}

/// For some nodes, conditions that together say that a store is outside a growing set.
#[derive(Default)]
struct Outside(FxHashMap<usize, Vec<Condition>>);

impl Outside {
    fn add(&mut self, node: usize, set: &Condition) {
        self.0.entry(node).or_default().push(set.not());
    }

    fn at(&self, node: usize) -> Condition {
        all(self.0.get(&node).into_iter().flatten().rev().cloned())
    }
}

struct Proof<'a, 'b> {
    product: &'b Product<'a, 'b>,
    rules: &'b dyn Rules,
    steps: Vec<Step<'a>>,
    not_won: Outside,
}

impl<'a> Product<'a, '_> {
    /// The stores that win at each node.
    pub fn check_lower(&self, lower: &'a Lower, rules: &dyn Rules) -> Result<Vec<Condition>, Error> {
        let mut proof = Proof { product: self, rules, steps: Vec::new(), not_won: Outside::default() };
        (0..self.nodes.len()).for_each(|node| proof.not_won.add(node, &rules.wins_outright(node)));
        numbered(lower.steps.iter().map(|step| step.id), "step")?;
        lower.steps.iter().try_for_each(|step| proof.add_step(step))?;
        for (index, gain) in lower.gains.iter().enumerate() {
            let name = &format!("gain {index}");
            match gain {
                Gain::Advance(advance) => {
                    let (step, from, into) = proof.advance(name, advance)?;
                    let [source, target] = step.nodes;
                    proof.within(
                        &format!("{name} leads to stores that win"),
                        target,
                        &into,
                        &proof.not_won.at(target),
                    )?;
                    proof.not_won.add(source, &from);
                }
                Gain::Recurrent { region, tours } => {
                    proof.add_recurrent(name, proof.region(region)?, tours)?
                }
                Gain::Ranked { region, advances, termination } => {
                    proof.add_ranked(name, proof.region(region)?, advances, termination)?;
                }
            }
        }
        let wins = self.claim.nodes.iter().map(|node| {
            let wins = node.wins.as_ref().map_or(Ok(Truth(false)), |text| self.set(node.id, text))?;
            proof
                .within("the stores said to win do", node.id, &wins, &proof.not_won.at(node.id))
                .map(|()| wins)
        });
        wins.collect()
    }
}

impl<'a> Proof<'a, '_> {
    fn add_step(&mut self, written: &'a written::Step) -> Result<(), Error> {
        let (product, checker, nodes) = (self.product, self.product.checker, written.nodes);
        let step = Step { nodes, effect: product.relation(nodes, &written.relation)?, marks: &written.marks };
        let from = &product.nodes[nodes[0]];
        let gives = |effect: &Effect| product.can_give(effect, nodes[1], &step.effect.after);
        let fits = |own: [usize; 2], marks: &Marks| own == nodes && is_as_fair(marks, step.marks);
        let earlier = |index: usize| entry(&self.steps, index, "step");
        let by_move = |block| self.rules.allows(nodes, block, step.marks, &step.effect.after);
        let possible = match &written.origin {
            Origin::Block(block) => by_move(Some(*block)),
            Origin::Halt => by_move(None),
            Origin::Within(parts) => {
                let parts: Vec<&Step> = parts.iter().map(|&part| earlier(part)).try_collect()?;
                any(parts.iter().filter(|part| fits(part.nodes, part.marks)).map(|part| gives(&part.effect)))
            }
            Origin::Sequence([first, second]) => {
                let (a, b) = (earlier(*first)?, earlier(*second)?);
                let joins =
                    a.nodes[1] == b.nodes[0] && fits([a.nodes[0], b.nodes[1]], &together(a.marks, b.marks));
                all([Truth(joins), gives(&a.effect.then(&b.effect, product.fresh()))])
            }
            Origin::Repeat { once, along, shift } => {
                let once = earlier(*once)?;
                let is_loop = nodes[0] == nodes[1] && fits(once.nodes, once.marks);
                all([Truth(is_loop), gives(&self.repeated(written.id, once, along, shift)?)])
            }
        };
        let premises = [&from.invariant, &step.effect.guard];
        checker.judge.require(
            format_args!("step {} can be taken from {}", written.id, from.name),
            &premises,
            &possible,
        )?;
        self.steps.push(step);
        Ok(())
    }

    /// What `once` does in any positive number of rounds that each add `shift`, whose coefficients
    /// are the amounts. A convex set holds all the rounds if it holds the first and the last.
    fn repeated(&self, id: usize, once: &Step, along: &'a str, shift: &'a str) -> Result<Effect, Error> {
        let (product, node) = (self.product, once.nodes[0]);
        let (along, shift) = (product.set(node, along)?, product.linear(node, shift)?);
        let after = |rounds: Linear| -> Store {
            shift
                .terms()
                .iter()
                .map(|(var, amount)| (*var, &Linear::from(*var) + &rounds.times(amount)))
                .collect()
        };
        let (after_one, mut faces) = (after(1.into()), Vec::new());
        along.add_conjuncts(&mut faces);
        let is_convex = faces.iter().all(|face| match face {
            Condition::Atom(expr, Test::Residue(window)) => {
                (&value(expr, &after_one) - expr).constant().modulo(&window[0]).is_zero()
            }
            _ => matches!(face, Condition::Atom(..)),
        });
        ensure(is_convex, || format!("step {id} repeats along a convex set"))?;
        let adds_shift = product.can_give(&once.effect, node, &after_one);
        product.checker.judge.require(
            format_args!("each round of step {id} can be taken"),
            &[&along],
            &adds_shift,
        )?;
        let further = product.fresh().var();
        let guard = all([non_negative(further.into()), along.at(&after(further.into())), along]);
        Ok(Effect::exact(vec![further], guard, after(Linear::from(further).plus(1))))
    }

    /// The step of a valid advance, and the sets that it leads from and into.
    fn advance(&self, name: &str, advance: &'a Advance) -> Result<(&Step<'a>, Condition, Condition), Error> {
        let (product, step) = (self.product, entry(&self.steps, advance.step, "step")?);
        let (from, into) =
            (product.set(step.nodes[0], &advance.from)?, product.set(step.nodes[1], &advance.into)?);
        let name = format_args!("in {name}, step {} can lead where it is said to", advance.step);
        product.checker.judge.require(name, &[&from], &step.effect.can_reach(&into))?;
        Ok((step, from, into))
    }

    /// Requires that no state of `set` at `node` is `outside`.
    fn within(&self, claim: &str, node: usize, set: &Condition, outside: &Condition) -> Result<(), Error> {
        let node = &self.product.nodes[node];
        let premises = [&node.invariant, set, outside];
        self.product.checker.judge.require(
            format_args!("{claim}, at {}", node.name),
            &premises,
            &Truth(false),
        )
    }

    fn region(&self, region: &'a [(usize, Text)]) -> Result<FxHashMap<usize, Condition>, Error> {
        region.iter().map(|(node, text)| Ok((*node, self.product.set(*node, text)?))).collect()
    }

    /// Taking the tours in turn, for ever, is a fair run.
    fn add_recurrent(
        &mut self,
        name: &str,
        region: FxHashMap<usize, Condition>,
        tours: &'a [Tour],
    ) -> Result<(), Error> {
        let mut needed = Vec::new();
        for Tour { goal, advances } in tours {
            let mut not_on_tour = Outside::default();
            for advance in advances {
                let (Step { nodes: [source, target], marks, .. }, from, into) =
                    self.advance(name, advance)?;
                let meets_goal = match goal {
                    Goal::Move => true,
                    Goal::Fulfil(until) => !marks.postponed.contains(until),
                    Goal::Grant(pair) => marks.grants.contains(pair),
                };
                let end = region.get(target).filter(|_| meets_goal).map_or(Truth(true), Condition::not);
                let claim = format!("a tour of {name} returns to its recurrent set");
                self.within(&claim, *target, &into, &all([end, not_on_tour.at(*target)]))?;
                not_on_tour.add(*source, &from);
                needed.extend(marks.postponed.iter().copied().map(Goal::Fulfil));
                needed.extend(marks.requests.iter().copied().map(Goal::Grant));
            }
            for (&node, stores) in &region {
                self.within(
                    &format!("the recurrent set of {name} can move"),
                    node,
                    stores,
                    &not_on_tour.at(node),
                )?;
            }
        }
        let is_fair =
            !tours.is_empty() && needed.iter().all(|goal| tours.iter().any(|tour| tour.goal == *goal));
        ensure(is_fair, || format!("{name} has a tour for each goal of a fair run"))?;
        region.iter().for_each(|(&node, stores)| self.not_won.add(node, stores));
        Ok(())
    }

    /// A store of the region that does not yet win can advance, and cannot do so for ever.
    fn add_ranked(
        &mut self,
        name: &str,
        region: FxHashMap<usize, Condition>,
        advances: &'a [Advance],
        termination: &'a Termination,
    ) -> Result<(), Error> {
        let product = self.product;
        let among: Vec<Condition> =
            (0..product.nodes.len()).map(|node| region.get(&node).cloned().unwrap_or(Truth(false))).collect();
        let (graph, mut stuck) = (Graph::new(product, &among, &termination.links)?, Outside::default());
        for advance in advances {
            let (&Step { nodes: [source, target], ref effect, .. }, from, into) =
                self.advance(name, advance)?;
            stuck.add(source, &from);
            let (node, mut after) = (&product.nodes[target], effect.after.clone());
            let dead = (0..product.checker.program.variables().len())
                .map(Var::new)
                .filter(|&v| !node.live.contains(v));
            after.extend(dead.map(|var| (var, product.fresh().var().into())));
            let arrival = all([into, node.invariant.clone(), self.not_won.at(target)]).at(&after);
            let linked =
                graph.covers([source, target], [source, target], &after, |marks| Truth(marks.is_empty()));
            product.checker.judge.require(
                format_args!("in {name}, step {} wins or stays in the region by a link", advance.step),
                &[&among[source], &effect.guard, &arrival],
                &all([among[target].at(&after), linked]),
            )?;
        }
        for (&node, stores) in &region {
            let outside = all([stuck.at(node), self.not_won.at(node)]);
            self.within(&format!("the region of {name} can move"), node, stores, &outside)?;
        }
        graph.check(&termination.reductions)?;
        region.iter().for_each(|(&node, stores)| self.not_won.add(node, stores));
        Ok(())
    }
}
