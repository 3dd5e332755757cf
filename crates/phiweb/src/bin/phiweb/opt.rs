//! `phiweb opt`

use crate::batch::{Batch, Member, is_folder, jobs_that_fit, start_threads};
use crate::encoded::Encoded;
use crate::failure::{Failure, Outcome, is_standard_stream, shown, tell, tell_module, warn};
use crate::gotos::warn_of_gotos;
use crate::input::{Format, Input, Source};
use crate::output::{Output, Resolver, has_extension, print, resolved};
use crate::steps::Steps;
use crate::{passes, stats};
use phiweb::{Measure, Pass, Pipeline, Report};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  phiweb opt shader.spv -O -o small.spv
  phiweb opt shader.spv --passes vars-to-ssa,copy-prop,from-ssa --summary
  phiweb opt shader.spv -o shader.pw
  phiweb opt shaders/ -O -o optimised/
  cat shader.spv | phiweb opt - -O -o - > small.spv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Files (.spv or .pw), folders, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file, a folder for several inputs, or - [default: text on standard output]
    #[arg(short, long)]
    output: Option<PathBuf>,
    #[command(flatten)]
    steps: Steps,
    /// The output's format [default: by its extension, else the input's]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Format>,
    /// Write times and counts as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Show each pass's time and counts on standard error
    #[arg(long)]
    summary: bool,
    /// Show the module on standard error after these passes, or with no name after all
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', num_args = 0..=1, default_missing_value = "all")]
    print_after: Vec<String>,
    /// Threads to use [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Verify after every pass, and check each plan into or out of SSA
    #[arg(long)]
    verify: bool,
}

struct Job<'a> {
    options: &'a Options,
    pipeline: Pipeline,
    printed: Vec<&'static Pass>,
}

pub fn execute(options: &Options) -> Outcome {
    let pipeline = pipeline(options)?;
    let printed = printed_passes(&options.print_after, &pipeline)?;
    let output = options.output.as_deref();
    let names_folder =
        |path: &Path| is_folder(path) || path.to_string_lossy().ends_with(std::path::is_separator);

    let mut job = Job { options, pipeline, printed };
    match &options.inputs[..] {
        [input] if !is_folder(input) && !output.is_some_and(names_folder) => {
            job.pipeline = job.pipeline.parallel(start_threads(options.jobs)?);
            job.one_file(input, output)
        }
        inputs => {
            let folder = output.filter(|output| !is_standard_stream(output));
            let batch = Batch::find(inputs, folder);
            let is_alone = batch.members.len() == 1;
            let jobs = if is_alone { options.jobs } else { jobs_that_fit(options.jobs) };
            let is_parallel = start_threads(jobs)?;
            job.pipeline = job.pipeline.parallel(is_parallel && is_alone);
            job.many_files(batch, folder, is_parallel)
        }
    }
}

/// Makes a bare `--print-after` leave the input after it alone.
pub fn close_bare_print_after(call: &mut [OsString]) {
    for next in 1..call.len() {
        let (path, name) = (Path::new(&call[next]), call[next].to_string_lossy());
        let is_input = || {
            is_standard_stream(path)
                || Format::of_path(path).is_some()
                || path.exists() && name != "all" && name.parse::<Pipeline>().is_err()
        };
        if call[next - 1] == "--print-after" && is_input() {
            call[next - 1] = "--print-after=all".into();
        }
    }
}

fn pipeline(options: &Options) -> Outcome<Pipeline> {
    let pipeline = options.steps.pipeline()?;
    Ok(pipeline.verify(options.verify).measure(match (options.summary, &options.stats) {
        (true, _) => Measure::TimeAndCounts,
        (false, Some(_)) => Measure::Time,
        (false, None) => Measure::Nothing,
    }))
}

fn printed_passes(names: &[String], pipeline: &Pipeline) -> Outcome<Vec<&'static Pass>> {
    if names.iter().any(|name| name == "all") {
        return Ok(pipeline.passes().collect());
    }
    let printed = passes::named(names)?;
    match printed.iter().find(|wanted| pipeline.passes().all(|pass| pass.name() != wanted.name())) {
        Some(idle) => Err(Failure::WrongCall(format!(
            "--print-after names `{}`, which does not run",
            idle.name()
        ))),
        None => Ok(printed),
    }
}

impl Job<'_> {
    fn one_file(&self, path: &Path, output: Option<&Path>) -> Outcome {
        let destination = output.unwrap_or(Path::new("-"));
        self.check_output_name(destination)?;
        let stats = self.open_stats([path.into(), destination.into()].into_iter())?;
        let source = Source::read(path)?;
        let format = self.options.emit.unwrap_or_else(|| match output {
            Some(output) if !is_standard_stream(output) => {
                Format::of_path(output).unwrap_or(source.format)
            }
            Some(_) if !std::io::stdout().is_terminal() => source.format,
            _ => Format::Pw,
        });
        if format == Format::Spv && is_standard_stream(destination) {
            self.check_binary_stream()?;
        }
        // The process is about to end, and freeing a large module takes time.
        let (encoded, report) = self.transform(source, format, std::mem::forget)?;
        let mut output = Output::open(destination)?;
        if stats.is_some() {
            output = output.tried()?;
        }
        // The statistics go first, so that their failure leaves the output as it was.
        self.write_reports(stats, &report)?;
        output.write(encoded.bytes())
    }

    fn check_output_name(&self, output: &Path) -> Outcome {
        let name = shown(output);
        match (self.options.emit, Format::of_path(output)) {
            (Some(asked), Some(named)) if asked != named => Err(Failure::WrongCall(format!(
                "--emit {} does not fit the name {name}",
                asked.extension()
            ))),
            (None, _) if has_extension(output, &["spvasm", "glsl", "hlsl", "wgsl"]) => {
                Err(Failure::WrongCall(format!(
                    "{name} would not be in the language that it names: write a .spv file, and give \
                     that to spirv-dis or spirv-cross; --emit writes this name all the same"
                )))
            }
            _ => Ok(()),
        }
    }

    fn check_binary_stream(&self) -> Outcome {
        let cause = if std::io::stdout().is_terminal() {
            "binary SPIR-V is not for a terminal: name a file with -o"
        } else if self.options.stats.as_deref().is_some_and(is_standard_stream) {
            "--stats and binary SPIR-V cannot share standard output"
        } else {
            return Ok(());
        };
        Err(Failure::WrongCall(cause.into()))
    }

    /// Without a folder, all go to standard output as text.
    fn many_files(&self, batch: Batch, folder: Option<&Path>, is_parallel: bool) -> Outcome {
        let output_of = |member: &Member| {
            let path = folder.unwrap_or(Path::new("")).join(&member.name);
            self.options.emit.map_or(path.clone(), |format| path.with_extension(format.extension()))
        };
        match folder {
            Some(folder)
                if folder.exists() != folder.is_dir()
                    || !folder.exists() && Format::of_path(folder).is_some() =>
            {
                return Err(Failure::WrongCall(format!(
                    "with several inputs or a folder, -o names a folder, but {} is a file's name",
                    shown(folder)
                )));
            }
            Some(_) => batch.check_outputs(output_of)?,
            None if self.options.emit == Some(Format::Spv) => {
                return Err(Failure::WrongCall("several SPIR-V outputs need -o FOLDER".into()));
            }
            None => {}
        }
        if let Some(folder) = folder.filter(|_| !batch.members.is_empty()) {
            create_folder(folder)?;
        }
        let stats = self.open_stats(
            batch.members.iter().flat_map(|member| [member.path.clone(), output_of(member)]),
        )?;

        let task = |member: &Member| {
            let source = Source::read(&member.path)?;
            let format = folder.map_or(Format::Pw, |_| self.options.emit.unwrap_or(source.format));
            let (encoded, report) = self.transform(source, format, drop)?;
            let encoded = match (folder, encoded) {
                (None, Encoded::Text(text)) => return Ok((report, Some(text))),
                (_, encoded) => encoded,
            };
            let output = output_of(member);
            output.parent().filter(|folder| !folder.is_dir()).map_or(Ok(()), create_folder)?;
            Output::open(&output)?.write(encoded.bytes())?;
            Ok((report, None))
        };
        let mut total = Report::default();
        let outcome = batch.for_each(
            is_parallel && self.printed.is_empty(),
            task,
            |member, (report, text)| {
                total.merge(&report);
                let Some(text) = text else { return Ok(()) };
                [&format!("// {}\n", shown(&member.path)), &text, "\n"]
                    .into_iter()
                    .try_for_each(print)
            },
        );
        self.write_reports(stats, &total).and(outcome)
    }

    fn transform<'p>(
        &self,
        source: Source<'p>,
        format: Format,
        discard: fn(Input<'p>),
    ) -> Outcome<(Encoded, Report)> {
        if (source.format, format) == (Format::Spv, Format::Spv) && self.printed.is_empty() {
            let optimized = source.rewrite(&self.pipeline)?;
            return Ok((Encoded::of_words(optimized.words), optimized.report));
        }
        let is_assembled = (source.format, format) == (Format::Pw, Format::Spv);
        let (path, mut input) = (source.path, Input::parse(source)?);
        let outcome = match self.printed.is_empty() {
            true => self.pipeline.run(&mut input.module),
            false => self.pipeline.run_observed(&mut input.module, |pass, module| {
                if self.printed.iter().any(|printed| printed.name() == pass.name()) {
                    tell_module(format_args!("{} after {}", shown(path), pass.name()), module);
                }
            }),
        };
        let report = outcome.map_err(|error| input.failure(error, &self.pipeline))?;
        report.warnings.iter().for_each(|warning| warn(path, warning));
        let encoded = Encoded::new(&input, format)?;
        if is_assembled {
            warn_of_gotos(path, &input.module);
        }
        discard(input);
        Ok((encoded, report))
    }

    fn open_stats(
        &self,
        mut modules: impl Iterator<Item = PathBuf>,
    ) -> Outcome<Option<Output<'_>>> {
        let Some(path) = &self.options.stats else { return Ok(None) };
        let mut resolver = Resolver::default();
        let (target, is_file) =
            (resolved(path), !is_standard_stream(path) && (path.is_file() || !path.exists()));
        if is_file && modules.any(|module| resolver.resolved(&module) == target) {
            return Err(Failure::WrongCall(format!(
                "--stats names {}, which is an input or output",
                shown(path)
            )));
        }
        Output::open(path)?.tried().map(Some)
    }

    fn write_reports(&self, stats: Option<Output<'_>>, report: &Report) -> Outcome {
        if self.options.summary {
            tell(stats::summary(report));
        }
        match stats.map(|output| output.write(stats::json(report).as_bytes())) {
            Some(Err(Failure::ClosedPipe)) | None => Ok(()),
            Some(outcome) => outcome,
        }
    }
}

fn create_folder(folder: &Path) -> Outcome {
    std::fs::create_dir_all(folder).map_err(|error| {
        Failure::in_file(folder, format_args!("cannot create the folder: {error}"))
    })
}
