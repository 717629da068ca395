//! Programs, their prophecy forms and automata, as drawings.

use absint_answer::{CounterProphecies, Derivation, Product};
use absint_arith::{Expr, Infix, Var};
use absint_budget as budget;
use absint_logic::{Clause, Closure, History, Id, Numbering, Obligations, Tableau};
use absint_program::{Block, Command, Program};
use itertools::Itertools;

use crate::drawing::{Arrow, Drawing, Node};
use crate::explain::{names_with_prophecies, place_name};

/// Node `i` is location `i`.
pub fn control_flow(program: &Program) -> Drawing {
    let shown = &shown_names(program);
    let node = |location| Node {
        label: program.location_name(location).to_owned(),
        is_bold: location == program.start(),
    };
    let arrows = program.edges().map(|edge| Arrow {
        from: edge.from.index(),
        to: edge.to.index(),
        label: commands(edge.block, program, shown).join("\n"),
        is_dashed: false,
    });
    Drawing { nodes: program.locations().map(node).collect(), arrows: arrows.collect() }
}

/// The generalised Büchi automaton of `path`, which must not look back. It spends from the budget.
pub fn automaton(closure: &Closure, path: Id, names: &[String]) -> Drawing {
    let (words, history) = (Words { closure, names }, History::new());
    let mut tableau = Tableau::new(closure, &history);
    let (mut states, mut drawing) = (Numbering::<Obligations>::default(), Drawing::default());
    states.number([path].into_iter().filter(|&path| path != Id::TRUE).collect());
    while let Some(state) = states.values.get(drawing.nodes.len()).cloned() {
        budget::spend(1);
        let from = drawing.nodes.len();
        drawing.nodes.push(Node { label: words.all(&state, "\n"), is_bold: from == 0 });
        for clause in tableau.edges(&state) {
            let label =
                [words.all(&clause.now, " && ")].into_iter().chain(words.postponed(&clause)).join("\n");
            let is_dashed = !clause.postponed.is_empty();
            drawing.arrows.push(Arrow { from, to: states.number(clause.next), label, is_dashed });
        }
    }
    drawing
}

/// The program with the truth prophecies of `product`, whose places are those of `layer`.
pub fn with_truth_prophecies(
    program: &Program,
    derivation: &Derivation,
    layer: usize,
    product: &Product,
) -> Drawing {
    let words = Words { closure: &derivation.closure, names: program.variables() };
    let (layer, shown) = (&derivation.layers[layer], &shown_names(program));
    let node = |(&(place, state), clauses): (&(usize, usize), &std::sync::Arc<[Clause]>)| {
        let name = place_name(program, &derivation.closure, &layer.places[place]);
        let predictions = product.states[state].iter().map(|&id| format!("predicts {}", words.one(id)));
        let last = clauses.iter().filter(|clause| clause.next.is_empty());
        let fulfilled = last.map(|clause| format!("fulfilled if {}", words.all(&clause.now, " && ")));
        let label = [name].into_iter().chain(predictions).chain(fulfilled).join("\n");
        Node { label, is_bold: state == 0 && layer.entries.contains(&place) }
    };
    let arrows = product.moves.iter().map(|outlined| {
        let clause = &product.edges[outlined.from][outlined.clause];
        let guard = (!clause.now.is_empty()).then(|| format!("if {}", words.all(&clause.now, " && ")));
        let commands =
            outlined.block.into_iter().flat_map(|block| commands(program.edge(block).block, program, shown));
        let label = guard.into_iter().chain(commands).join("\n");
        Arrow { from: outlined.from, to: outlined.to, label, is_dashed: !clause.postponed.is_empty() }
    });
    Drawing { nodes: product.nodes.iter().zip(&product.edges).map(node).collect(), arrows: arrows.collect() }
}

/// The program as `counters` determinise it, on the places of `layer` that some move enters or leaves.
pub fn with_counter_prophecies(
    program: &Program,
    derivation: &Derivation,
    layer: usize,
    counters: &CounterProphecies,
) -> Drawing {
    let (layer, shown) = (&derivation.layers[layer], &shown_names(program));
    let names = &names_with_prophecies(program, layer, counters);
    let mut places = Numbering::<usize>::default();
    layer.entries.iter().for_each(|&entry| _ = places.number(entry));
    let reachable = counters.moves.iter().filter(|guided| !layer.invariant[guided.from].is_empty());
    let arrows = reachable.unique().map(|guided| {
        let guards = guided.guards.iter().map(|guard| format!("[{}]", Infix(names).constraint(guard)));
        let count = guided.counts_down.map(|counter| format!("{0} := {0} - 1", names[counter.index()]));
        let commands =
            guided.block.into_iter().flat_map(|block| commands(program.edge(block).block, program, shown));
        let label = guards.chain(count).chain(commands).join("\n");
        Arrow { from: places.number(guided.from), to: places.number(guided.to), label, is_dashed: false }
    });
    let arrows = arrows.collect();
    let node = |place: &usize| Node {
        label: place_name(program, &derivation.closure, &layer.places[*place]),
        is_bold: layer.entries.contains(place),
    };
    Drawing { nodes: places.values.iter().map(node).collect(), arrows }
}

/// The block, without the commands at its end that only forget scratch variables.
fn commands<'a>(
    block: &'a Block,
    program: &'a Program,
    names: &'a [String],
) -> impl Iterator<Item = String> + 'a {
    let infix = Infix(names);
    let forgets = |command: &&Command| matches!(command, Command::Assign(var, Expr::Nondet) if program.is_scratch(*var));
    let shown = block.commands.len() - block.commands.iter().rev().take_while(forgets).count();
    block.commands[..shown].iter().map(move |command| match command {
        Command::Assign(var, value) => format!("{} := {}", infix.linear(&(*var).into()), infix.expr(value)),
        Command::Assume(condition) => format!("[{}]", infix.expr(condition)),
    })
}

/// The names of the variables. A scratch variable is `#1`, `#2`, …, which no source that has one can spell.
fn shown_names(program: &Program) -> Vec<String> {
    let mut names = program.variables().to_vec();
    let scratch = names.iter_mut().enumerate().filter(|(index, _)| program.is_scratch(Var::new(*index)));
    (1..).zip(scratch).for_each(|(number, (_, name))| *name = format!("#{number}"));
    names
}

struct Words<'a> {
    closure: &'a Closure,
    names: &'a [String],
}

impl Words<'_> {
    fn one(&self, id: Id) -> String {
        self.closure.formula(id).text(self.names)
    }

    fn all(&self, ids: &Obligations, separator: &str) -> String {
        let conjunct = |&id: &Id| match self.closure[id] {
            absint_logic::Node::Or(_) if ids.len() > 1 => format!("({})", self.one(id)),
            _ => self.one(id),
        };
        if ids.is_empty() { "true".to_owned() } else { ids.iter().map(conjunct).join(separator) }
    }

    fn postponed<'b>(&'b self, clause: &'b Clause) -> impl Iterator<Item = String> + 'b {
        clause.postponed.iter().map(|&id| format!("puts off {}", self.one(id)))
    }
}
