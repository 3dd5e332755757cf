//! Every flag of spirv-opt 2026.4, and what becomes of it. `--help` and the table in
//! `docs/switching.md` are made from this one.

use Action::*;
use Value::{Number, OptionalNumber, Text};

/// How a flag takes its value. The text stands for the value in the help.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Absent,
    /// `--flag` or `--flag=N`, with a number that only tunes spirv-opt's own pass.
    OptionalNumber,
    /// `--flag=N` or `--flag N`, likewise.
    Number,
    /// `--flag=VALUE` or `--flag VALUE`.
    Text(&'static str),
}

#[derive(Clone, Copy)]
pub enum Action {
    /// Runs these passes, named as for `phiweb opt --passes`.
    Passes(&'static str),
    /// Only optimises, in a way that we do not: runs the nearest passes that we have.
    Nearest(&'static str),
    /// Asks for what happens to every module, for this reason.
    Always(&'static str),
    /// Promises what we cannot do.
    Refused,
    Optimize,
    Legalize,
    BeforeLegalization,
    DeadVariables,
    SetSpecConstants,
    SwitchDescriptorSet,
    RemoveDontInline,
    MaximalReconvergence,
    PreserveBindings,
    PreserveInterface,
    PreserveSpecConstants,
    TargetEnv,
    SkipValidation,
    ValidateAfterAll,
    MaxIdBound,
    PrintAll,
    TimeReport,
    Config,
    Output,
    Help,
    Version,
}

pub struct Flag {
    pub name: &'static str,
    pub value: Value,
    pub action: Action,
}

const fn flag(name: &'static str, action: Action) -> Flag {
    Flag { name, value: Value::Absent, action }
}

const fn with(name: &'static str, value: Value, action: Action) -> Flag {
    Flag { name, value, action }
}

const PROMOTE: Action = Passes("vars-to-ssa");
const NO_LAYOUT_CHECK: Action = Always("Layouts are never checked");

#[rustfmt::skip]
pub static FLAGS: &[Flag] = &[
    with("-o", Text("FILE"), Output),
    flag("-O", Optimize),
    flag("-Os", Optimize),
    with("-Oconfig", Text("FILE"), Config),
    flag("-h", Help),
    flag("--help", Help),
    flag("--version", Version),
    flag("--amd-ext-to-khr", Refused),
    flag("--before-hlsl-legalization", BeforeLegalization),
    flag("--canonicalize-ids", Always("Ids are always numbered in the module's order, but not by hash")),
    flag("--ccp", Passes("simplify")),
    flag("--cfg-cleanup", Passes("dead-cf")),
    flag("--code-sink", Nearest("dce")),
    flag("--combine-access-chains", Passes("algebraic")),
    flag("--compact-ids", Always("Ids are always numbered from 1, without gaps")),
    flag("--convert-local-access-chains", PROMOTE),
    flag("--convert-relaxed-to-half", Refused),
    with("--convert-to-sampled-image", Text("PAIRS"), Refused),
    flag("--convert-to-untyped", Refused),
    flag("--copy-propagate-arrays", Passes("vars-to-ssa,simplify,constant-tables,read-in-place")),
    flag("--descriptor-array-scalar-replacement", Refused),
    flag("--descriptor-composite-scalar-replacement", Refused),
    flag("--descriptor-scalar-replacement", Refused),
    flag("--eliminate-dead-branches", Passes("dead-cf")),
    flag("--eliminate-dead-code-aggressive", Passes("dce,dead-loops,dead-cf,dce,dead-interface")),
    flag("--eliminate-dead-const", Passes("dead-globals")),
    flag("--eliminate-dead-functions", Passes("dead-globals")),
    flag("--eliminate-dead-input-components", Refused),
    flag("--eliminate-dead-inserts", Passes("algebraic,dce")),
    flag("--eliminate-dead-members", Nearest("dead-globals")),
    flag("--eliminate-dead-variables", DeadVariables),
    flag("--eliminate-insert-extract", Passes("simplify")),
    flag("--eliminate-local-multi-store", PROMOTE),
    flag("--eliminate-local-single-block", PROMOTE),
    flag("--eliminate-local-single-store", PROMOTE),
    flag("--fix-func-call-param", Refused),
    flag("--fix-opextinst-opcodes", Refused),
    flag("--fix-storage-class", Passes("try-legalize-hlsl")),
    flag("--flatten-decorations", Always("Decoration groups are always expanded")),
    flag("--fold-spec-const-op-composite", Passes("fold-spec-constants")),
    flag("--freeze-spec-const", Passes("freeze-spec-constants")),
    flag("--graphics-robust-access", Refused),
    flag("--if-conversion", Passes("peephole-select")),
    flag("--inline-entry-points-exhaustive", Passes("inline")),
    flag("--inline-entry-points-opaque", Passes("inline")),
    flag("--interpolate-fixup", Passes("try-legalize-hlsl")),
    flag("--legalize-hlsl", Legalize),
    flag("--legalize-multidim-array", Passes("flatten-resource-arrays")),
    flag("--local-redundancy-elimination", Passes("cse")),
    with("--loop-fission", Number, Nearest("dead-cf")),
    with("--loop-fusion", Number, Nearest("dead-cf")),
    flag("--loop-invariant-code-motion", Nearest("cse")),
    flag("--loop-peeling", Nearest("dead-cf")),
    with("--loop-peeling-threshold", Number, Always("No loop is peeled, so none grows past it")),
    flag("--loop-unroll", Passes("vars-to-ssa,unroll")),
    with("--loop-unroll-partial", Number, Nearest("vars-to-ssa,unroll")),
    flag("--loop-unswitch", Nearest("dead-cf")),
    with("--max-id-bound", Text("N"), MaxIdBound),
    flag("--merge-blocks", Passes("dead-cf")),
    flag("--merge-return", Nearest("dead-cf")),
    with("--modify-maximal-reconvergence", Text("add|remove"), MaximalReconvergence),
    flag("--preserve-bindings", PreserveBindings),
    flag("--preserve-interface", PreserveInterface),
    flag("--preserve-spec-constants", PreserveSpecConstants),
    flag("--print-all", PrintAll),
    flag("--private-to-local", Nearest("inline")),
    with("--reduce-load-size", OptionalNumber, Passes("read-in-place")),
    flag("--redundancy-elimination", Passes("cse")),
    flag("--relax-block-layout", NO_LAYOUT_CHECK),
    flag("--relax-float-ops", Refused),
    flag("--relax-logical-pointer", Always("The rules for logical pointers are never checked")),
    flag("--relax-struct-store", Always("Accepted, but a store between different struct types is still refused")),
    flag("--remove-dont-inline", RemoveDontInline),
    flag("--remove-duplicates", Nearest("dead-globals")),
    flag("--remove-unused-interface-variables", Passes("trim-entry-points")),
    flag("--replace-desc-array-access-using-var-index", Refused),
    flag("--replace-invalid-opcode", Refused),
    flag("--resolve-binding-conflicts", Refused),
    flag("--scalar-block-layout", NO_LAYOUT_CHECK),
    with("--scalar-replacement", OptionalNumber, PROMOTE),
    with("--set-spec-const-default-value", Text("\"ID:VALUE ...\""), SetSpecConstants),
    flag("--simplify-instructions", Passes("simplify,fast-math")),
    flag("--skip-block-layout", NO_LAYOUT_CHECK),
    flag("--skip-validation", SkipValidation),
    flag("--split-combined-image-sampler", Refused),
    flag("--spread-volatile-semantics", Refused),
    flag("--ssa-rewrite", PROMOTE),
    flag("--strength-reduction", Nearest("algebraic")),
    flag("--strip-debug", Passes("strip-debug")),
    flag("--strip-nonsemantic", Passes("strip-nonsemantic")),
    flag("--strip-reflect", Passes("strip-nonsemantic")),
    with("--struct-packing", Text("NAME:RULE"), Refused),
    with("--switch-descriptorset", Text("FROM:TO"), SwitchDescriptorSet),
    with("--target-env", Text("ENV"), TargetEnv),
    flag("--time-report", TimeReport),
    flag("--trim-capabilities", Passes("dead-capabilities")),
    flag("--unify-const", Passes("dead-globals")),
    flag("--upgrade-memory-model", Refused),
    flag("--validate-after-all", ValidateAfterAll),
    flag("--vector-dce", Passes("algebraic,dce")),
    flag("--workaround-1209", Refused),
    flag("--workgroup-scalar-block-layout", NO_LAYOUT_CHECK),
    flag("--wrap-opkill", Nearest("dead-cf")),
];

impl Flag {
    pub fn named(name: &str) -> Option<&'static Self> {
        // spirv-opt takes these two with a second dash as well.
        let name = if matches!(name, "--O" | "--Os") { &name[1..] } else { name };
        FLAGS.iter().find(|flag| flag.name == name)
    }

    /// The flag as it is typed.
    pub fn usage(&self) -> String {
        match self.value {
            Value::Absent => self.name.into(),
            OptionalNumber => format!("{}[=N]", self.name),
            Number => format!("{}=N", self.name),
            Text(value) if self.name == "-o" => format!("-o {value}"),
            Text(value) => format!("{}={value}", self.name),
        }
    }

    pub fn description(&self) -> String {
        let listed = |passes: &str| format!("`{}`", passes.replace(',', "`, `"));
        let text = match self.action {
            Passes(passes) => return format!("Runs {}", listed(passes)),
            Nearest(passes) => {
                return format!("Only optimises; runs our nearest: {}", listed(passes));
            }
            Always(reason) => reason,
            Refused => "Refused",
            Optimize => {
                "Optimises, with `try-legalize-hlsl`, `unroll-plain`, `fast-math` and `dead-interface`"
            }
            Legalize => "Makes HLSL legal for Vulkan, and optimises it",
            BeforeLegalization => {
                "Takes pointer arguments of the wrong type, and then runs `legalize-hlsl` first"
            }
            DeadVariables => "Runs `dead-interface` on what no entry point lists",
            SetSpecConstants => "Runs `set-spec-constants` with these values",
            SwitchDescriptorSet => "Moves what is in one descriptor set to another",
            RemoveDontInline => "Clears `DontInline` on every function",
            MaximalReconvergence => {
                "Adds `MaximallyReconvergesKHR` to every entry point, or removes it"
            }
            PreserveBindings => "Keeps unused variables that have a binding",
            PreserveInterface => "Keeps all that an entry point lists",
            PreserveSpecConstants => "Keeps unused specialization constants",
            TargetEnv => "Refuses a module whose version is too new for ENV",
            SkipValidation => {
                "Skips the check of `--target-env`; types and dominance are always checked"
            }
            ValidateAfterAll => "Checks types and dominance after every pass",
            MaxIdBound => "Refuses to write a greater id bound",
            PrintAll => {
                "Shows the module after each pass on standard error, in phiweb's text format"
            }
            TimeReport => "Shows each pass's time on standard error",
            Config => "Reads flags from FILE, where a line that starts with `#` is a comment",
            Output => "Writes to FILE, or with `-` to standard output",
            Help => "Shows this table",
            Version => "Shows the version",
        };
        text.into()
    }
}
