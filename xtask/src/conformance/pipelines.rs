//! What each suite runs.

use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::random::Random;
use super::{Options, Suite, drop_in};
use crate::process::Run;

const INTO_SSA: &str = "vars-to-ssa";
const OUT_OF_SSA: &str = "vars-to-ssa,copy-prop,from-ssa";
const PHI_WEBS: &str = "vars-to-ssa,copy-prop,from-ssa-phi-webs";
const PACKED: &str = "inline,vars-to-ssa,copy-prop,from-ssa-packed";
const BACK_END: &str = "inline,vars-to-ssa,alu-to-scalar,phis-to-scalar,const-to-scalar,\
    lower-idiv,copy-prop,cse,peephole-select,dce,from-ssa";

/// What these leave cannot be written as SPIR-V.
const NOT_FOR_SPIRV: [&str; 3] = ["lower-io", "lower-system-values", "lower-atomics"];

pub struct Pipeline {
    /// Passes joined by commas, of which the last may be `-O`; or `none`.
    passes: String,
    pub route: Route,
    /// Whether naga and SPIRV-Cross must take the result as they take the input.
    pub goes_on: bool,
}

#[derive(Clone, Copy)]
pub enum Route {
    Direct,
    /// Through `phiweb-spirv-opt`.
    DropIn,
    /// The result is printed, and parsed again.
    ThroughText,
    /// On one thread and on several, which must give the same bytes.
    SerialAndParallel,
}

impl Pipeline {
    pub fn direct(passes: &str) -> Self {
        Self::new(
            passes,
            if passes.starts_with(drop_in::PREFIX) { Route::DropIn } else { Route::Direct },
        )
    }

    fn new(passes: &str, route: Route) -> Self {
        Self { passes: passes.to_owned(), route, goes_on: false }
    }

    /// Sends the result on to the next tools.
    pub fn and_next_tools(self) -> Self {
        Self { goes_on: true, ..self }
    }

    pub fn arguments(&self) -> Vec<&str> {
        match self.passes.as_str() {
            "none" => vec![],
            "-O" => vec!["-O"],
            text if let Some(flags) = text.strip_prefix(drop_in::PREFIX) => vec![flags],
            text if let Some(passes) = text.strip_suffix(",-O") => vec!["--passes", passes, "-O"],
            passes => vec!["--passes", passes],
        }
    }

    pub fn leaves_no_phi(&self) -> bool {
        self.passes.rsplit(',').next().is_some_and(|last| last.starts_with("from-ssa"))
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let route = match self.route {
            Route::Direct | Route::DropIn => "",
            Route::ThroughText => " (through text)",
            Route::SerialAndParallel => " (1 and 3 jobs)",
        };
        let next = if self.goes_on { ", then naga and SPIRV-Cross" } else { "" };
        write!(f, "{}{route}{next}", self.passes)
    }
}

pub fn of_suite(suite: Suite, phiweb: &Path, options: &Options) -> Result<Vec<Pipeline>> {
    let each_after = |prefix: &str| -> Result<Vec<Pipeline>> {
        Ok(passes(phiweb)?
            .iter()
            .map(|pass| Pipeline::direct(&format!("{prefix}{pass}")))
            .collect())
    };
    Ok(match suite {
        Suite::Main => ["none", INTO_SSA, OUT_OF_SSA, PHI_WEBS, PACKED]
            .map(Pipeline::direct)
            .into_iter()
            .chain([BACK_END, "-O"].map(|passes| Pipeline::new(passes, Route::SerialAndParallel)))
            .collect(),
        Suite::Text => ["none", INTO_SSA, OUT_OF_SSA, "-O"]
            .map(|p| Pipeline::new(p, Route::ThroughText))
            .into(),
        Suite::NextTools => vec![Pipeline::direct("-O").and_next_tools()],
        Suite::SpirvOpt => vec![
            Pipeline::direct(drop_in::OPTIMIZED).and_next_tools(),
            Pipeline::direct(drop_in::STRIPPED),
            Pipeline::direct(drop_in::FROZEN),
        ],
        Suite::Alone => each_after("")?,
        Suite::AfterSsa => each_after("inline,vars-to-ssa,copy-prop,")?,
        Suite::Random => random_orders(&passes(phiweb)?, options.seed, options.orders),
        Suite::Size | Suite::Hlsl | Suite::Structure => vec![],
    })
}

/// The passes that the binary lists, so that a new one is tested from its first day.
fn passes(phiweb: &Path) -> Result<Vec<String>> {
    let listing = Command::new(phiweb).arg("passes").read()?;
    let is_name = |word: &&str| word.starts_with(|c: char| c.is_ascii_lowercase());
    let names = listing.lines().filter_map(|line| line.split_whitespace().next()).filter(is_name);
    let names: Vec<String> =
        names.filter(|name| !NOT_FOR_SPIRV.contains(name)).map(Into::into).collect();
    ensure!(
        names.iter().any(|name| name == INTO_SSA),
        "cannot read the list of passes:\n{listing}"
    );
    Ok(names)
}

fn random_orders(passes: &[String], seed: u64, count: usize) -> Vec<Pipeline> {
    let mut random = Random::new(seed);
    let mut below = |bound: usize| random.below(bound);
    let order = |_| {
        let mut order: Vec<&str> =
            (0..6 + below(10)).map(|_| passes[below(passes.len())].as_str()).collect();
        // Most passes have little to do until variables are values.
        order.insert(below(3), INTO_SSA);
        Pipeline::direct(&order.join(","))
    };
    (0..count).map(order).collect()
}
