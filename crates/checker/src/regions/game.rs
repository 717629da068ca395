//! A fixpoint over states as a game, which one side is shown to win a round at a time.
//!
//! Whoever says that a disjunction or a `<>` is true has to choose; against a conjunction or a `[]`
//! the other does. Of the fixpoints that recur on an endless play, the least priority decides.
//! Everything is put from the side of a round's winner, who defends the formulas or their negations.

use std::cell::OnceCell;
use std::collections::HashMap;

use absint_certificate::{GameClaim, Marks, Round};
use absint_logic::{Id, Node as Formula};
use absint_program::Location;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::layers::{Checker, Move};
use super::product::{Node, Product, Rules, is_as_fair};
use super::termination::Graph;
use crate::condition::Condition::{self, Truth};
use crate::condition::{Store, all, any, exists};
use crate::error::{Error, ensure};
use crate::semantics::Effect;

impl<'a> Checker<'a> {
    pub fn add_game_claim(&mut self, claim: &'a GameClaim) -> Result<(), Error> {
        // What is won is true, so it joins what is claimed, where the next round finds it. A round
        // lists all that this game has won, but another claim about the formula may have proved more.
        let mut before_the_game = FxHashMap::default();
        for round in &claim.rounds {
            let product = self.product(&round.solution)?;
            let is_position = |state: &Vec<Id>| matches!(state[..], [id] if self.closure.is_state(id));
            ensure(product.states.iter().all(is_position), || {
                "each state of a game is one state formula".to_owned()
            })?;
            let defended = |node: &Node| Id(product.states[node.state][0].0 ^ u32::from(!round.proves));
            let formulas: Vec<Id> = product.nodes.iter().map(defended).collect();
            let index = product
                .nodes
                .iter()
                .zip(&formulas)
                .enumerate()
                .map(|(index, (node, &id))| ((node.place, id), index))
                .collect();
            let mut game = Game {
                product: &product,
                round,
                formulas,
                index,
                priorities: Vec::new(),
                entering: OnceCell::new(),
            };
            game.priorities =
                (0..product.nodes.len()).filter_map(|node| game.priority(node)).unique().collect();
            let gained = match &round.solution.lower {
                Some(lower) => product.check_lower(lower, &game)?,
                None => game.check_strategy()?,
            };
            let mut proved = Vec::new();
            for (node, text) in &round.won {
                let (at, won) = (product.node(*node)?, self.reader.set(text)?);
                let justified = any([game.won(*node), gained[*node].clone()]);
                self.judge.require(
                    format_args!("what is said to be won at {} is", at.name),
                    &[&at.invariant, &won],
                    &justified,
                )?;
                proved.push((at.place, game.formulas[*node], won));
            }
            for (place, formula, won) in proved {
                let claimed = self.places[place].claimed.entry(formula).or_insert(Truth(false));
                let earlier = before_the_game.entry((place, formula)).or_insert_with(|| claimed.clone());
                *claimed = any([earlier.clone(), won]);
            }
        }
        Ok(())
    }
}

struct Game<'a, 'b> {
    product: &'b Product<'a, 'b>,
    round: &'a Round,
    /// What the winner defends at each node.
    formulas: Vec<Id>,
    index: FxHashMap<(usize, Id), usize>,
    /// Each [`Game::priority`] that occurs.
    priorities: Vec<(usize, bool)>,
    /// The moves into each location, each with its place. They leave places that are not halted.
    entering: OnceCell<HashMap<Location, Vec<(usize, &'b Move)>>>,
}

/// A move of the game.
struct Choice {
    effect: Effect,
    to: Option<usize>,
    /// Stores after it from which a run is known to go on, and those where the winner has won.
    counts: Condition,
    is_won: Condition,
}

impl Game<'_, '_> {
    fn won(&self, node: usize) -> Condition {
        self.product.checker.proved(self.formulas[node], self.product.nodes[node].place)
    }

    /// Whether the winner chooses at `node`, and every choice there. A formula that is no part of
    /// a game offers the winner none.
    fn choices(&self, node: usize) -> (bool, Vec<Choice>) {
        let (checker, place, id) =
            (self.product.checker, self.product.nodes[node].place, self.formulas[node]);
        let closure = &checker.closure;
        let to = |effect: Effect, place: usize, operand: Id, needs_path: bool| {
            let has_path = |truth: Id| {
                if needs_path { checker.proved(truth, place) } else { Truth(truth == checker.has_path) }
            };
            // A successor with no path is no successor, so the other side gains nothing by it.
            let is_idle =
                if closure[id].is_conjunctive() { has_path(!checker.has_path) } else { Truth(false) };
            Choice {
                effect,
                to: self.index.get(&(place, operand)).copied(),
                counts: has_path(checker.has_path),
                is_won: any([checker.proved(operand, place), is_idle]),
            }
        };
        let choices = match closure[id] {
            Formula::And(_) | Formula::Or(_) | Formula::Least(_) | Formula::Greatest(_) => closure
                .parts(id)
                .into_iter()
                .map(|part| to(Effect::guarded(Truth(true)), place, part, false))
                .collect(),
            Formula::Exists(_, next) | Formula::ForAll(_, next) => match closure[next] {
                Formula::Next(operand) if closure.is_state(operand) => checker.places[place]
                    .moves
                    .iter()
                    .map(|step| to(step.effect.when(&step.when), step.to, operand, true))
                    .collect(),
                _ => return (true, Vec::new()),
            },
            Formula::SomeBefore(operand) | Formula::AllBefore(operand) => self
                .predecessors(place)
                .into_iter()
                .map(|(effect, from)| to(effect, from, operand, false))
                .collect(),
            _ => return (true, Vec::new()),
        };
        // A fixpoint has one choice, so it is no matter who makes it.
        let is_fixpoint = closure[id].is_fixpoint();
        (if is_fixpoint { self.round.proves } else { !closure[id].is_conjunctive() }, choices)
    }

    /// The moves into the location of `place`, backward, each with the place that it comes from. A
    /// terminated state is its own predecessor.
    fn predecessors(&self, place: usize) -> Vec<(Effect, usize)> {
        let Checker { places, program, judge, .. } = self.product.checker;
        let entering = self.entering.get_or_init(|| {
            let running = places.iter().enumerate().filter(|(_, from)| !from.halted);
            let moves = running.flat_map(|(index, from)| iproduct!([index], &from.moves));
            moves.into_group_map_by(|(_, entering)| places[entering.to].location)
        });
        let reverse = |&(from, step): &(usize, &Move)| {
            let effect = step.effect.when(&all([places[from].invariant.clone(), step.when.clone()]));
            (effect.reversed(program.variables().len(), &judge.fresh), from)
        };
        entering.get(&places[place].location).into_iter().flatten().map(reverse).collect()
    }

    /// Where one of the winner's `choices` can go to the node `to` with this store.
    fn can_choose(&self, choices: &[Choice], to: usize, after: &Store) -> Condition {
        let ways = choices.iter().filter(|choice| choice.to == Some(to));
        any(ways.map(|choice| {
            let Choice { effect, counts, .. } = choice;
            let gives = self.product.can_give(&effect.when(&counts.at(&effect.after)), to, after);
            all([effect.is_exact_in(counts), gives])
        }))
    }

    /// The priority of a node, if it has one: an even one favours the winner.
    fn priority(&self, node: usize) -> Option<(usize, bool)> {
        let (closure, id) = (&self.product.checker.closure, self.formulas[node]);
        // Marks are numbered by the priorities of the nodes' own formulas.
        let favoured = if self.round.proves { id } else { !id };
        closure[id]
            .is_fixpoint()
            .then(|| (closure.priority(favoured).0 as usize, closure.priority(id).is_good()))
    }

    /// The marks of leaving `node`, for runs that are to be won by the winner, or else by the other.
    fn marks(&self, node: usize, for_winner: bool) -> Marks {
        match self.priority(node) {
            None => Marks::default(),
            Some((priority, favours_winner)) if favours_winner != for_winner => {
                Marks { requests: [priority].into(), ..Marks::default() }
            }
            Some((priority, _)) => {
                let others = self.priorities.iter();
                Marks {
                    grants: others
                        .filter(|other| other.0 > priority && other.1 != for_winner)
                        .map(|other| other.0)
                        .collect(),
                    ..Marks::default()
                }
            }
        }
    }

    /// Against the strategy, the other side can neither leave the stores that it has lost, nor stay
    /// among them and win. Returns those stores.
    fn check_strategy(&self) -> Result<Vec<Condition>, Error> {
        let (product, judge) = (self.product, &self.product.checker.judge);
        let upper = self
            .round
            .solution
            .upper
            .as_ref()
            .ok_or_else(|| Error::Malformed("a round has no bound".to_owned()))?;
        let lost = product.lost()?;
        let graph = Graph::new(product, &lost, &upper.termination.links)?;
        let strategy = self.round.strategy.iter().into_group_map_by(|chosen| chosen.nodes[0]);
        for (from, node) in product.nodes.iter().enumerate().filter(|(from, _)| !lost[*from].is_false()) {
            let (chooses, choices) = self.choices(from);
            let (start, marks) = (
                all([node.invariant.clone(), lost[from].clone(), self.wins_outright(from).not()]),
                self.marks(from, false),
            );
            let stays = |to: usize, after: &Store| {
                let is_fair = |acceptance: &Marks| Truth(is_as_fair(acceptance, &marks));
                all([lost[to].at(after), graph.covers([from, to], [from, to], after, is_fair)])
            };
            let mut enabled = Vec::new();
            for chosen in strategy.get(&from).into_iter().flatten().filter(|_| chooses) {
                let effect = product.relation(chosen.nodes, &chosen.relation)?;
                let is_sound = all([
                    self.can_choose(&choices, chosen.nodes[1], &effect.after),
                    stays(chosen.nodes[1], &effect.after),
                ]);
                judge.require(
                    format_args!("the strategy's move from {} can be made, and stays by a link", node.name),
                    &[&start, &effect.guard],
                    &is_sound,
                )?;
                enabled.push(effect.can_reach(&Truth(true)));
            }
            if chooses {
                judge.require(
                    format_args!("the strategy has a move at {}", node.name),
                    &[&start],
                    &any(enabled),
                )?;
            }
            for Choice { effect, to, is_won, .. } in choices.iter().filter(|_| !chooses) {
                let is_safe =
                    any([is_won.at(&effect.after), to.map_or(Truth(false), |to| stays(to, &effect.after))]);
                judge.require(
                    format_args!("no move from {} escapes the strategy", node.name),
                    &[&start, &effect.guard],
                    &is_safe,
                )?;
            }
        }
        graph.check(&upper.termination.reductions)?;
        Ok(lost)
    }
}

impl Rules for Game<'_, '_> {
    fn wins_outright(&self, node: usize) -> Condition {
        let (chooses, choices) = self.choices(node);
        let at_once = match chooses {
            true => any(choices.iter().map(|choice| {
                choice.effect.can_surely_reach(&all([choice.counts.clone(), choice.is_won.clone()]))
            })),
            false => all(choices.iter().map(|choice| choice.effect.can_reach(&choice.is_won.not()).not())),
        };
        any([self.won(node), at_once])
    }

    /// The other side is forced to make a move if each of its choices is that one, or loses.
    fn allows(&self, [from, to]: [usize; 2], _: Option<usize>, marks: &Marks, after: &Store) -> Condition {
        let (chooses, choices) = self.choices(from);
        let is_forced = |choice: &Choice| {
            let Effect { locals, guard, after: results, .. } =
                choice.effect.on(&Store::default(), self.product.fresh());
            let agrees =
                self.product.can_give(&Effect::exact(Vec::new(), Truth(true), results.clone()), to, after);
            let escapes = all([
                guard,
                choice.is_won.at(&results).not(),
                all([Truth(choice.to == Some(to)), agrees]).not(),
            ]);
            exists(&locals, escapes).not()
        };
        let can_move =
            if chooses { self.can_choose(&choices, to, after) } else { all(choices.iter().map(is_forced)) };
        all([Truth(is_as_fair(&self.marks(from, true), marks)), can_move])
    }
}
