//! `--method` and `--refine`.

use absint::Method;
use absint::refine::Separation;
use clap::ValueEnum;

use crate::status::Failure;

#[derive(clap::Args)]
pub struct MethodOptions {
    /// How a question about a program is decided
    #[arg(long, value_enum, default_value = "auto")]
    method: MethodChoice,
    /// How --method abstraction separates the states that a spurious path confuses [default: conflict]
    #[arg(long, value_enum, value_name = "WAY")]
    refine: Option<Way>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MethodChoice {
    /// By whichever engines suit it
    Auto,
    /// Counter prophecies, eliminated with Z3
    Prophecy,
    /// Truth prophecies: a product with the formula's automaton
    Tableau,
    /// Run the program, and check the graph of its states
    Explicit,
    /// Property-directed reachability, for safety, AG and EF of a condition
    Pdr,
    /// Decision diagrams over flags, and intervals of the terms that are compared
    Diagrams,
    /// Search with Z3 for one run that ends in a cycle
    Bounded,
    /// Abstract to a partial model, check it in three values, and refine
    Abstraction,
}

#[derive(Clone, Copy, ValueEnum)]
enum Way {
    /// Predicates from the constraints that take part in the conflict
    Conflict,
    /// The fewest variables made visible, by integer programming in Z3
    Ilp,
    /// Predicates from a learnt decision tree
    Tree,
}

impl MethodOptions {
    pub fn method(&self) -> Result<Method, Failure> {
        Ok(match (self.method, self.refine) {
            (MethodChoice::Abstraction, None | Some(Way::Conflict)) => {
                Method::Abstraction(Separation::Conflict)
            }
            (MethodChoice::Abstraction, Some(Way::Ilp)) => Method::Abstraction(Separation::IntegerProgram),
            (MethodChoice::Abstraction, Some(Way::Tree)) => Method::Abstraction(Separation::Tree),
            (_, Some(_)) => return Err(Failure::Usage("--refine needs --method abstraction".to_owned())),
            (MethodChoice::Auto, None) => Method::Auto,
            (MethodChoice::Prophecy, None) => Method::Prophecy,
            (MethodChoice::Tableau, None) => Method::Tableau,
            (MethodChoice::Explicit, None) => Method::Explicit,
            (MethodChoice::Pdr, None) => Method::Pdr,
            (MethodChoice::Diagrams, None) => Method::Diagrams,
            (MethodChoice::Bounded, None) => Method::Bounded,
        })
    }
}
