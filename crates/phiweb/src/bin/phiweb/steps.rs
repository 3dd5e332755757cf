//! `--passes` and `-O`, in the order of the command line.

use crate::failure::Outcome;
use crate::passes;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use phiweb::Pipeline;

#[derive(Args)]
struct Flags {
    /// Passes to run in order; `phiweb passes` lists them
    #[arg(short, long, value_name = "A,B,...", value_delimiter = ',')]
    passes: Vec<String>,
    /// Optimise; with --passes, they run in the order given
    #[arg(short = 'O')]
    optimize: bool,
}

pub struct Steps {
    flags: Flags,
    passes_before_optimize: usize,
}

impl Steps {
    pub fn pipeline(&self) -> Outcome<Pipeline> {
        let (before, after) = self.flags.passes.split_at(self.passes_before_optimize);
        let mut pipeline = Pipeline::new().then(passes::named(before)?);
        if self.flags.optimize {
            pipeline = pipeline.then_optimize();
        }
        Ok(pipeline.then(passes::named(after)?))
    }
}

// By hand, because what clap derives forgets where on the line each flag stood.
impl FromArgMatches for Steps {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let optimize = matches.index_of("optimize");
        let passes = matches.indices_of("passes").into_iter().flatten();
        Ok(Self {
            flags: Flags::from_arg_matches(matches)?,
            passes_before_optimize: passes.filter(|&pass| Some(pass) < optimize).count(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|steps| *self = steps)
    }
}

impl Args for Steps {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}
