//! A run of a C program as a second C file, which defines what the program lacks so that the two
//! compiled together make that run.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use absint_arith::{Int, Var};
use absint_program::{
    BlockId, Destination, ExternalFunction, InputOrigin, Outside, Program, Role, VarSet, live_variables,
};
use absint_witness::{Action, Ending, InputValues, Reason, Stretch, Witness};
use itertools::Itertools;

const PRELUDE: &str = r#"#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"

extern int dprintf(int, const char *, ...);

/* The sanitiser would otherwise report undefined behaviour and go on. */
const char *__ubsan_default_options(void) { return "halt_on_error=1"; }

/* Returns, and has the next call go on from here. */
#define GIVE(value) do { resume = __LINE__; return value; case __LINE__:; } while (0)

/* What any pointer that is not null points to. */
static _Alignas(16) char somewhere[4096] __attribute__((unused));

/* The value in round `i` of one that goes evenly from `first` to `last` in `n` rounds. */
static inline long long between(long long first, long long last, long long i, long long n) {
    long long change = (unsigned long long)last - first;
    return (unsigned long long)first + (unsigned long long)(change / n) * i + change % n * i / n;
}
"#;

/// It displays as the file.
pub struct Harness<'a> {
    program: &'a Program,
    outside: &'a Outside,
    witness: &'a Witness,
    script: Vec<Item<'a>>,
    /// What the run depends on, and the file cannot give it.
    pub caveats: BTreeSet<String>,
}

/// A part of the run. Numbers are C expressions.
#[derive(Clone)]
enum Item<'a> {
    Call {
        symbol: &'a str,
        destinations: &'a [(Destination, Var)],
        values: Vec<String>,
    },
    /// For ever, if there is no count. The counter is named after how deeply loops nest within it.
    Loop {
        times: Option<String>,
        height: usize,
        round: Vec<Item<'a>>,
    },
}

impl<'a> Harness<'a> {
    /// `None` unless the program is in C.
    pub fn new(program: &'a Program, witness: &'a Witness) -> Option<Harness<'a>> {
        let outside = &program.source_map()?.outside;
        let mut writer = Writer {
            program,
            outside,
            live: live_variables(program, &VarSet::default()),
            caveats: BTreeSet::new(),
        };
        let mut script =
            witness.set_up.as_ref().map(|set_up| writer.calls(set_up.0, &set_up.1)).unwrap_or_default();
        let first_run = |reasons: &'a [Reason]| {
            reasons.iter().find_map(|reason| if let Reason::Run(run) = reason { Some(run) } else { None })
        };
        let mut next = first_run(&witness.reasons);
        while let Some(run) = next {
            script.extend(writer.script(&run.stem));
            next = first_run(&run.reasons).filter(|_| matches!(run.ending, Ending::Settled));
            match &run.ending {
                Ending::Loop(round) | Ending::Recurrent { round, .. } => {
                    script.push(repeated(None, writer.script(round)))
                }
                Ending::Ranked => {
                    _ = writer.caveats.insert("the inputs past the part that is shown".to_owned())
                }
                Ending::Settled | Ending::Terminated(_) => {}
            }
        }
        Some(Harness { program, outside, witness, script, caveats: writer.caveats })
    }

    fn function(&self, f: &mut Formatter<'_>, symbol: &str, function: &ExternalFunction) -> fmt::Result {
        let ExternalFunction { role, result, parameters } = function;
        let named = parameters.iter().enumerate().map(|(index, ty)| format!("{ty} p{index}")).join(", ");
        writeln!(f, "\n{result} {symbol}({}) {{", if named.is_empty() { "void" } else { &named })?;
        let report = r#"dprintf(2, "%s: the error is reached\n", __func__), __builtin_abort();"#;
        match role {
            Role::Assert => writeln!(f, "    if (!p0) {report}")?,
            Role::Assume => writeln!(f, "    if (!p0) __builtin_exit(0);")?,
            Role::Error => writeln!(f, "    {report}")?,
            Role::Exit => writeln!(f, "    __builtin_exit(0);")?,
            Role::Input => {
                let script = calls_of(symbol, &self.script);
                if !script.is_empty() {
                    writeln!(f, "    static int resume;")?;
                    (1..=height(&script))
                        .try_for_each(|level| writeln!(f, "    static long long round{level};"))?;
                    writeln!(f, "    switch (resume) {{\n    case 0:")?;
                    self.items(f, &script, result, 2)?;
                    writeln!(f, "    }}")?;
                }
            }
        }
        writeln!(f, "{}}}", if result == "void" { "" } else { "    return 0;\n" })
    }

    fn items(&self, f: &mut Formatter<'_>, items: &[Item], result: &str, depth: usize) -> fmt::Result {
        let indent = "    ".repeat(depth);
        for item in items {
            match item {
                Item::Loop { times, height, round } => {
                    let counter = format!("round{height}");
                    let head = times
                        .as_ref()
                        .map(|times| format!("{counter} = 0; {counter} < {times}; {counter}++"));
                    writeln!(f, "{indent}for ({}) {{", head.as_deref().unwrap_or(";;"))?;
                    self.items(f, round, result, depth + 1)?;
                    writeln!(f, "{indent}}}")?;
                }
                Item::Call { destinations, values, .. } => {
                    let mut given = if result == "void" { String::new() } else { "0".to_owned() };
                    for ((destination, var), value) in destinations.iter().zip(values) {
                        match destination {
                            Destination::Result => given = typed(value, result.ends_with('*')),
                            Destination::Global(symbol) => {
                                writeln!(f, "{indent}{symbol} = {};", typed(value, self.is_pointer(*var)))?
                            }
                            Destination::Pointer { pointee, argument } => {
                                let kept = format!("kept[{}]", var.index());
                                let pointer =
                                    argument.map_or(kept.clone(), |index| format!("({kept} = p{index})"));
                                writeln!(
                                    f,
                                    "{indent}*({pointee} *){pointer} = {};",
                                    typed(value, self.is_pointer(*var))
                                )?;
                            }
                        }
                    }
                    writeln!(f, "{indent}GIVE({given});")?;
                }
            }
        }
        Ok(())
    }

    fn is_pointer(&self, var: Var) -> bool {
        self.program.source_map().is_some_and(|map| map.pointers.contains(&var))
    }
}

impl Display for Harness<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let dialect = self.program.source_map().map(|map| map.dialect.clone()).unwrap_or_default();
        let is_narrow = dialect.data_model == absint_program::DataModel::Ilp32;
        let options =
            [(is_narrow, " -m32"), (dialect.wraps, " -fwrapv")].map(|flag| if flag.0 { flag.1 } else { "" });
        writeln!(
            f,
            "/* Compile with the program: gcc{} -fsanitize=undefined PROGRAM.c THIS.c",
            options.concat()
        )?;
        self.caveats.iter().try_for_each(|caveat| {
            writeln!(f, "   The run may depend on {caveat}, which this file cannot set.")
        })?;
        writeln!(f, "*/\n{PRELUDE}")?;
        writeln!(f, "/* The addresses that the functions have been given. */")?;
        writeln!(
            f,
            "static void *kept[{}] __attribute__((unused));\n",
            self.program.variables().len().max(1)
        )?;
        for (symbol, variable) in &self.outside.variables {
            let declaration = variable.declaration.replace('@', symbol);
            match (variable.is_defined, variable.var) {
                (true, None) => {}
                (true, Some(_)) => writeln!(f, "extern {declaration};")?,
                (false, None) => writeln!(f, "{declaration};")?,
                (false, Some(var)) => {
                    let value = literal(&self.witness.before[var.index()]);
                    let value = if self.is_pointer(var) && value != "0" { "somewhere" } else { &value };
                    writeln!(f, "{declaration} = {value};")?;
                }
            }
        }
        self.outside.functions.iter().try_for_each(|(symbol, function)| self.function(f, symbol, function))
    }
}

struct Writer<'a> {
    program: &'a Program,
    outside: &'a Outside,
    live: Vec<VarSet>,
    caveats: BTreeSet<String>,
}

impl<'a> Writer<'a> {
    fn script(&mut self, stretches: &[Stretch]) -> Vec<Item<'a>> {
        let mut script = Vec::new();
        for stretch in stretches {
            match &stretch.action {
                Action::Block { block, inputs, .. } => script.extend(self.calls(*block, inputs)),
                Action::Repeat { times, round, later } => {
                    script.extend(self.script(round));
                    let later = later.iter().map(|round| self.script(round)).collect_vec();
                    match &later[..] {
                        [second, last] if *times > Int::new(3) => {
                            let counter = (format!("round{}", height(second) + 1), literal(&(times - 2)));
                            let round = interpolated(second, last, &counter).unwrap_or_else(|| {
                                self.caveats.insert("the inputs of a long loop".to_owned());
                                second.clone()
                            });
                            script.push(repeated(Some(literal(&(times - 1))), round));
                        }
                        _ => script.extend(later.concat()),
                    }
                }
            }
        }
        script
    }

    fn calls(&mut self, block: BlockId, input_values: &[InputValues]) -> Vec<Item<'a>> {
        let (edge, mut calls) = (self.program.edge(block), Vec::new());
        for InputValues { index, values } in input_values {
            let input = &self.outside.inputs[&block][*index];
            match &input.origin {
                InputOrigin::Call(symbol, destinations) => calls.push(Item::Call {
                    symbol,
                    destinations,
                    values: values.iter().map(literal).collect(),
                }),
                InputOrigin::Other(phrase, var) => {
                    let live = edge.block.live_before(input.position, &self.live[edge.to.index()]);
                    if var.is_none_or(|var| live.contains(var)) {
                        self.caveats.insert(phrase.clone());
                    }
                }
            }
        }
        calls
    }
}

fn repeated(times: Option<String>, round: Vec<Item>) -> Item {
    Item::Loop { times, height: height(&round) + 1, round }
}

fn height(items: &[Item]) -> usize {
    items.iter().map(|item| if let Item::Loop { height, .. } = item { *height } else { 0 }).max().unwrap_or(0)
}

/// A round that is `first` where the counter is zero, and `last` where it has its greatest value.
/// The rounds of a folded loop lie in a convex set, so those between are on the line between.
fn interpolated<'a>(
    first: &[Item<'a>],
    last: &[Item<'a>],
    counter: &(String, String),
) -> Option<Vec<Item<'a>>> {
    let number = |first: &String, last: &String| match first == last {
        true => first.clone(),
        false => format!("between({first}, {last}, {}, {})", counter.0, counter.1),
    };
    let item = |pair: (&Item<'a>, &Item<'a>)| match pair {
        (Item::Call { symbol, destinations, values }, Item::Call { symbol: other, values: later, .. })
            if symbol == other && values.len() == later.len() =>
        {
            let values = values.iter().zip(later).map(|(first, last)| number(first, last)).collect();
            Some(Item::Call { symbol, destinations, values })
        }
        (Item::Loop { times, height, round }, Item::Loop { times: other, round: later, .. }) => {
            let times = Some(number(times.as_ref()?, other.as_ref()?));
            Some(Item::Loop { times, height: *height, round: interpolated(round, later, counter)? })
        }
        _ => None,
    };
    (first.len() == last.len()).then(|| first.iter().zip(last).map(item).collect())?
}

fn calls_of<'a>(wanted: &str, items: &[Item<'a>]) -> Vec<Item<'a>> {
    let part = |item: &Item<'a>| match item {
        Item::Call { symbol, .. } => (*symbol == wanted).then(|| item.clone()),
        Item::Loop { times, height, round } => Some(calls_of(wanted, round))
            .filter(|round| !round.is_empty())
            .map(|round| Item::Loop { times: times.clone(), height: *height, round }),
    };
    items.iter().filter_map(part).collect()
}

/// A constant that has this value once it is converted to a type that holds it.
fn literal(value: &Int) -> String {
    let half = Int::new(1 << 32) * Int::new(1 << 32);
    match value.to_i64() {
        Some(i64::MIN) => format!("({} - 1)", i64::MIN + 1),
        Some(small) => small.to_string(),
        None if !value.is_negative() && *value < half => format!("{value}U"),
        None => format!(
            "((unsigned __int128){} << 64 | {}U)",
            literal(&value.div_floor(&half)),
            value.modulo(&half)
        ),
    }
}

fn typed(value: &str, is_pointer: bool) -> String {
    if is_pointer && value != "0" { "somewhere".to_owned() } else { value.to_owned() }
}
