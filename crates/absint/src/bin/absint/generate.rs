//! `absint generate`.

use clap::ValueEnum;
use clap_complete::Shell;

use crate::output::print;
use crate::status::{Failure, Status};

/// Print shell completions or the man page
#[derive(clap::Args)]
#[command(after_help = "Example: absint generate bash")]
pub struct Arguments {
    what: Generated,
}

#[derive(Clone, Copy, ValueEnum)]
enum Generated {
    Bash,
    Fish,
    Zsh,
    Man,
}

pub fn run(arguments: &Arguments, mut command: clap::Command) -> Result<Status, Failure> {
    let mut text = Vec::new();
    let mut complete = |shell| clap_complete::generate(shell, &mut command.clone(), "absint", &mut text);
    match arguments.what {
        Generated::Bash => complete(Shell::Bash),
        Generated::Fish => complete(Shell::Fish),
        Generated::Zsh => complete(Shell::Zsh),
        Generated::Man => {
            // One page for everything: the options of each command follow the overview.
            command = command.disable_help_subcommand(true);
            let page = clap_mangen::Man::new(command.clone());
            page.render_title(&mut text)?;
            page.render_name_section(&mut text)?;
            page.render_options_section(&mut text)?;
            page.render_extra_section(&mut text)?;
            for subcommand in command.get_subcommands() {
                let (page, mut part) = (
                    clap_mangen::Man::new(
                        subcommand.clone().bin_name(format!("absint {}", subcommand.get_name())),
                    ),
                    Vec::new(),
                );
                page.render_synopsis_section(&mut part)?;
                page.render_description_section(&mut part)?;
                page.render_options_section(&mut part)?;
                page.render_extra_section(&mut part)?;
                let part = String::from_utf8_lossy(&part).replace(".SH ", ".SS ").replace(".SS EXTRA", ".PP");
                text.extend(format!(".SH \"absint {}\"\n{part}", subcommand.get_name()).bytes());
            }
        }
    }
    print(&String::from_utf8_lossy(&text)).map(|()| Status::Success)
}
