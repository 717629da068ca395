//! Parity games on integer states, by a series of games with one player.
//!
//! Each round lets one player move, and adds to what one of the two is known to win. Where the
//! other has no real choice, the mover's lower bound is won, loops and all. Where the other keeps
//! to a strategy, what is outside the mover's upper bound is won by that strategy, on the word of
//! ranking functions. A formula in which only one player ever chooses needs one round of each.

mod plan;

use std::collections::BTreeSet;

use absint_answer::{Acceptance, Argument, Bounds, May, Must, Region, Round};
use absint_arith::{Cube, Set};
use absint_budget as budget;
use absint_logic::{Player, Priority};
use absint_program::is_local;
use absint_system::Effort;
use itertools::Itertools;

pub use self::plan::Rule;
use crate::effort::Allowance;
use crate::{Move, Problem};

pub struct Game {
    pub positions: Vec<Position>,
    /// The states to be settled.
    pub care: Region,
    /// Holds `care`, and no move leaves it.
    pub invariant: Region,
}

pub struct Position {
    /// Who chooses here. An owner who can neither move nor leave has lost.
    pub owner: Player,
    /// Of those that occur infinitely often, the least decides.
    pub priority: Option<u32>,
    /// The stores from which the owner can leave the game and win.
    pub exit: Bounds,
    /// Each with whether it certainly exists. Their acceptance marks are ignored.
    pub moves: Vec<(Move, bool)>,
}

impl Game {
    /// Bounds on where the prover wins, and the rounds that established them.
    pub fn solve(&self, effort: Effort) -> (Vec<Bounds>, Vec<Round>) {
        let mut state = State::new(self, effort);
        let moves = self.positions.iter().map(|position| position.moves.len()).sum();
        let _ = budget::attempt(2 * effort.steps_for_routine(moves), || state.play());
        let bounds = |(node, invariant): (usize, &Set)| {
            let [proved, refuted] = [0, 1].map(|player| &state.won[player][node]);
            match state.unsettled[node].is_empty() {
                true => Bounds::exactly(proved.clone()),
                false => Bounds {
                    must: Must::proving(proved.clone()),
                    may: May::covering(refuted.complement_within(invariant)),
                },
            }
        };
        (self.invariant.iter().enumerate().map(bounds).collect(), state.rounds)
    }
}

struct State<'a> {
    game: &'a Game,
    effort: Effort,
    priorities: BTreeSet<u32>,
    /// By each player. Like `unsettled`, it means nothing outside the invariant.
    won: [Region; 2],
    unsettled: Region,
    rounds: Vec<Round>,
}

/// Moves with one effect, and the stores from which one of them can be made.
struct Alternative {
    moves: Vec<Move>,
    enabled: Set,
    /// Whether they certainly exist, wherever they are enabled.
    is_sure: bool,
}

impl Alternative {
    fn is_deterministic(&self) -> bool {
        !self.moves[0].transition.update().iter().any(|(_, value)| value.vars().any(is_local))
    }
}

impl<'a> State<'a> {
    fn new(game: &'a Game, effort: Effort) -> State<'a> {
        let nobody = vec![Set::empty(); game.positions.len()];
        let priorities = game.positions.iter().filter_map(|position| position.priority).collect();
        State {
            game,
            effort,
            priorities,
            won: [nobody.clone(), nobody],
            unsettled: game.invariant.clone(),
            rounds: Vec::new(),
        }
    }

    fn play(&mut self) {
        let mut random = fastrand::Rng::with_seed(self.effort.0.into());
        // Forcing a win for a player who never chooses goes one step at a time, so it is put off.
        let chooses = |player: Player| {
            self.game.positions.iter().any(|position| position.owner == player && position.moves.len() > 1)
        };
        if let Ok(chooser) = Player::BOTH.into_iter().filter(|&player| chooses(player)).exactly_one() {
            self.record(chooser, Argument::Forced, self.forced(chooser));
            if !self.is_settled() {
                self.record(!chooser, Argument::Strategy, self.against(!chooser, |_| None).0);
            }
        }
        for guess in 0..self.effort.game_rounds() {
            let before = self.rounds.len();
            let mut has_choices = false;
            for player in Player::BOTH {
                if !self.is_settled() {
                    self.record(player, Argument::Forced, self.forced(player));
                }
            }
            for player in Player::BOTH {
                // Leaving every choice to the other is no guess, and is enough where all do as well.
                if !self.is_settled() && (guess == 0 || self.rounds.len() > before) {
                    self.record(player, Argument::Strategy, self.against(player, |_| None).0);
                }
                if self.is_settled() {
                    return;
                }
                let prefer = |alternatives: usize| {
                    Some(if guess < 2 { guess * (alternatives - 1) } else { random.usize(..alternatives) })
                };
                let (problem, has_chosen) = self.against(player, prefer);
                if has_chosen {
                    self.record(player, Argument::Strategy, problem);
                    has_choices = true;
                }
            }
            if self.rounds.len() == before && !has_choices {
                return;
            }
        }
    }

    fn is_settled(&self) -> bool {
        self.unsettled.iter().zip(&self.game.care).all(|(unsettled, care)| !unsettled.meets(care))
    }

    /// Solves `problem`, and keeps the round if `winner` gains by it.
    fn record(&mut self, winner: Player, argument: Argument, problem: Problem) {
        let solution = problem.solve(self.effort);
        let (mut won, mut unsettled) = (self.won[winner as usize].clone(), self.unsettled.clone());
        for (node, Bounds { must, may }) in solution.bounds.iter().enumerate() {
            let gained = if argument == Argument::Forced {
                self.unsettled[node].intersect(must.proved())
            } else {
                self.unsettled[node].minus(may.possible())
            };
            if !gained.is_empty() {
                won[node] = won[node].union(&gained).simplified_within(&self.game.invariant[node]);
                unsettled[node] = self.unsettled[node].minus(&won[node]);
            }
        }
        if won != self.won[winner as usize] {
            tracing::debug!(
                ?winner,
                ?argument,
                unsettled = unsettled.iter().filter(|stores| !stores.is_empty()).count(),
                "round"
            );
            tracing::trace!("won {won:?}");
            (self.won[winner as usize], self.unsettled) = (won.clone(), unsettled);
            self.rounds.push(Round { winner, argument, solution, won });
        }
    }

    /// The game of `mover`, who also moves for the other where that one has only one way not to lose.
    fn forced(&self, mover: Player) -> Problem {
        self.problem(mover, |node, position, moves| {
            let unsettled = &self.unsettled[node];
            if position.owner == mover {
                let certain = position.moves.iter().filter(|entry| entry.1);
                moves.extend(certain.flat_map(|(m, _)| from_within(m, unsettled)));
                return position.exit.must.proved().clone();
            }
            let (alternatives, stuck) =
                (self.alternatives(position, mover), unsettled.minus(position.exit.may.possible()));
            let without = |left_out: Option<usize>| {
                alternatives
                    .iter()
                    .enumerate()
                    .filter(|entry| Some(entry.0) != left_out)
                    .fold(stuck.clone(), |stores, (_, other)| stores.minus(&other.enabled))
            };
            for (index, only) in
                alternatives.iter().enumerate().filter(|(_, only)| only.is_sure && only.is_deterministic())
            {
                let forced = without(Some(index));
                moves.extend(only.moves.iter().flat_map(|m| from_within(m, &forced)));
            }
            without(None)
        })
    }

    /// The game of the other player, when `planner` keeps to the alternative that `prefer` picks
    /// wherever it is enabled. Also says whether that ruled anything out.
    fn against(&self, planner: Player, mut prefer: impl FnMut(usize) -> Option<usize>) -> (Problem, bool) {
        let mut has_chosen = false;
        let problem = self.problem(!planner, |node, position, moves| {
            let unsettled = &self.unsettled[node];
            if position.owner != planner {
                let relaxed = position
                    .moves
                    .iter()
                    .map(|(m, _)| Move { transition: m.transition.relaxed(), ..m.clone() });
                moves.extend(relaxed.flat_map(|m| from_within(&m, unsettled)));
                return position.exit.may.possible().intersect(unsettled);
            }
            let mut alternatives = self.alternatives(position, !planner);
            alternatives.retain(|alternative| alternative.is_sure && alternative.enabled.meets(unsettled));
            let (must_move, preferred) = (
                unsettled.minus(position.exit.must.proved()),
                (alternatives.len() > 1).then(|| prefer(alternatives.len())).flatten(),
            );
            alternatives.rotate_left(preferred.unwrap_or(0));
            let mut stuck = must_move.clone();
            for alternative in &alternatives {
                has_chosen |=
                    preferred.is_some() && !alternative.enabled.intersect(&must_move).is_subset_of(&stuck);
                moves.extend(
                    alternative
                        .moves
                        .iter()
                        .flat_map(|m| from_within(m, if preferred.is_some() { &stuck } else { &must_move })),
                );
                stuck = stuck.minus(&alternative.enabled);
            }
            stuck
        });
        (problem, has_chosen)
    }

    /// The ways to move from `position` to a state that `rival` has not won.
    fn alternatives(&self, position: &Position, rival: Player) -> Vec<Alternative> {
        let mut alternatives: Vec<Alternative> = Vec::new();
        for (m, certain) in &position.moves {
            let open = self.won[rival as usize][m.to].complement_within(&self.game.invariant[m.to]);
            for transition in
                open.cubes().iter().filter_map(|target| m.transition.between(&Cube::all(), target))
            {
                let (enabled, is_sure) = (transition.enabled(), *certain && transition.is_exact());
                let is_alike = |alternative: &&mut Alternative| {
                    alternative.is_sure
                        && is_sure
                        && alternative.is_deterministic()
                        && alternative.moves[0].to == m.to
                        && alternative.moves[0].transition.update() == transition.update()
                };
                let part = Move { transition: transition.clone(), ..m.clone() };
                match alternatives.iter_mut().find(is_alike) {
                    Some(alike) => {
                        alike.enabled.extend(enabled);
                        alike.moves.push(part);
                    }
                    None => alternatives.push(Alternative { moves: vec![part], enabled, is_sure }),
                }
            }
        }
        alternatives
    }

    /// `at` adds the moves from an unsettled node, and gives its targets beyond what `mover` has won.
    fn problem(&self, mover: Player, mut at: impl FnMut(usize, &Position, &mut Vec<Move>) -> Set) -> Problem {
        let (mut moves, mut targets) = (Vec::new(), self.won[mover as usize].clone());
        for (node, position) in
            self.game.positions.iter().enumerate().filter(|(node, _)| !self.unsettled[*node].is_empty())
        {
            let first = moves.len();
            targets[node] = targets[node].union(&at(node, position, &mut moves));
            let acceptance =
                position.priority.map(|priority| self.acceptance(priority, mover)).unwrap_or_default();
            moves[first..].iter_mut().for_each(|m: &mut Move| m.acceptance = acceptance.clone());
        }
        Problem { moves, targets, care: self.game.invariant.clone(), invariant: self.game.invariant.clone() }
    }

    /// The parity condition as fairness: a bad priority that recurs needs a smaller good one to.
    fn acceptance(&self, priority: u32, mover: Player) -> Acceptance {
        if Player::favoured_by(Priority(priority)) == mover {
            let outweighed = self
                .priorities
                .range(priority..)
                .filter(|&&larger| Player::favoured_by(Priority(larger)) != mover);
            Acceptance {
                grants: outweighed.map(|&larger| larger as usize).collect(),
                ..Acceptance::default()
            }
        } else {
            Acceptance { requests: [priority as usize].into(), ..Acceptance::default() }
        }
    }
}

fn from_within(m: &Move, sources: &Set) -> Vec<Move> {
    sources
        .cubes()
        .iter()
        .filter_map(|source| {
            Some(Move { transition: m.transition.between(source, &Cube::all())?, ..m.clone() })
        })
        .collect()
}
