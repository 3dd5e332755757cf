//! What a command line asks for: the flags, turned into a pipeline and a few checks.

use crate::arguments::{Argument, wrong_value};
use crate::edits;
use crate::environment::Environment;
use crate::failure::{Failure, Outcome};
use crate::flags::{Action, Flag};
use phiweb::ir::Module;
use phiweb::passes::{Context, PassError, Settings, opt};
use phiweb::{Measure, Options, Pipeline};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;

#[derive(Default)]
pub struct Request {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub pipeline: Pipeline,
    pub environment: Option<&'static Environment>,
    pub max_id_bound: Option<u32>,
    /// Whether the input may be HLSL that breaks the rules of types.
    pub may_be_illegal: bool,
    pub skips_validation: bool,
    pub prints_all: bool,
    pub reports_time: bool,
}

impl Request {
    pub fn new(arguments: &[Argument]) -> Outcome<Self> {
        // These hold for every pass, wherever they stand.
        let settings =
            arguments.iter().fold(Settings::new(), |settings, argument| match argument {
                Argument::Flag(flag, _) => match flag.action {
                    Action::PreserveBindings => settings.preserve_bindings(true),
                    Action::PreserveInterface => settings.preserve_interface(true),
                    Action::PreserveSpecConstants => settings.preserve_spec_constants(true),
                    _ => settings,
                },
                Argument::Input(_) => settings,
            });
        let mut request =
            Self { pipeline: Pipeline::new().settings(settings.clone()), ..Self::default() };
        for argument in arguments {
            match argument {
                Argument::Input(path) => set_once(&mut request.input, path, "inputs")?,
                Argument::Flag(Flag { action: Action::Output, .. }, path) => {
                    set_once(&mut request.output, &path.into(), "outputs")?;
                }
                Argument::Flag(Flag { action: Action::TargetEnv, .. }, name) => {
                    request.environment = Some(Environment::named(&name.to_string_lossy())?);
                }
                Argument::Flag(flag, value) => {
                    request.take(flag, value, &settings).ok_or_else(|| wrong_value(flag, value))?;
                }
            }
        }
        Ok(request)
    }

    /// Gives nothing if the value is wrong.
    fn take(&mut self, flag: &Flag, value: &OsStr, settings: &Settings) -> Option<()> {
        let (pipeline, value) = (std::mem::take(&mut self.pipeline), value.to_str()?);
        self.pipeline = match flag.action {
            Action::Passes(names) | Action::Nearest(names) => {
                pipeline.then_all(names.parse().expect("the flags name passes of the table"))
            }
            Action::Optimize => pipeline.then_all(Options::like_spirv_opt().pipeline()),
            Action::Legalize => {
                let options = Options::like_spirv_opt().legalize_hlsl(true).fast_math(false);
                pipeline.then_all(options.pipeline())
            }
            Action::DeadVariables => {
                let settings =
                    settings.clone().preserve_interface(true).preserve_spec_constants(true);
                pipeline.then_module("dead-interface", with_settings(opt::dead_interface, settings))
            }
            Action::SetSpecConstants => {
                let pass = with_settings(opt::set_spec_constants, specializations(value)?);
                pipeline.then_module("set-spec-constants", pass)
            }
            Action::SwitchDescriptorSet => {
                let (from, to) = value.split_once(':')?;
                let (from, to) = (from.parse().ok()?, to.parse().ok()?);
                pipeline.then_module(flag.name, move |module, _| {
                    Ok(edits::switch_descriptor_set(module, from, to))
                })
            }
            Action::RemoveDontInline => {
                pipeline.then_module(flag.name, |module, _| Ok(edits::remove_dont_inline(module)))
            }
            Action::MaximalReconvergence => {
                let is_wanted = matches!(value, "add" | "remove").then_some(value == "add")?;
                pipeline.then_module(flag.name, move |module, _| {
                    Ok(edits::set_maximal_reconvergence(module, is_wanted))
                })
            }
            Action::ValidateAfterAll => pipeline.verify(true),
            Action::TimeReport => pipeline.measure(Measure::TimeAndCounts),
            _ => pipeline,
        };
        match flag.action {
            Action::MaxIdBound => self.max_id_bound = Some(value.parse().ok()?),
            Action::Legalize | Action::BeforeLegalization => self.may_be_illegal = true,
            Action::SkipValidation => self.skips_validation = true,
            Action::PrintAll => self.prints_all = true,
            Action::TimeReport => self.reports_time = true,
            _ => {}
        }
        Some(())
    }
}

fn set_once(place: &mut Option<PathBuf>, path: &PathBuf, kind: &str) -> Outcome {
    match place.replace(path.clone()) {
        Some(first) => {
            Err(Failure::WrongCall(format!("there are two {kind}, {first:?} and {path:?}")))
        }
        None => Ok(()),
    }
}

/// `pass` with settings of its own, in place of the pipeline's.
fn with_settings(
    pass: fn(&mut Module, &mut Context) -> Result<bool, PassError>,
    settings: Settings,
) -> impl Fn(&mut Module, &mut Context) -> Result<bool, PassError> {
    move |module, context| {
        let mut own = Context::new().settings(settings.clone());
        let progress = pass(module, &mut own)?;
        own.take_warnings().for_each(|warning| context.warn(warning));
        Ok(progress)
    }
}

/// Reads `ID:VALUE ID:VALUE ...`, with at least one pair and no id twice.
fn specializations(pairs: &str) -> Option<Settings> {
    let (mut settings, mut ids) = (Settings::new(), BTreeSet::new());
    for pair in pairs.split_whitespace() {
        let (id, value) = pair.split_once(':')?;
        let id = id.parse().ok().filter(|&id| ids.insert(id))?;
        // spirv-opt would read `010` as eight, and we as ten.
        let digits = value.trim_start_matches(['-', '+']);
        let is_octal = digits.len() > 2
            && digits.starts_with('0')
            && digits.bytes().all(|it| it.is_ascii_digit());
        settings = (!value.is_empty() && !is_octal).then(|| settings.specialize(id, value))?;
    }
    (!ids.is_empty()).then_some(settings)
}
