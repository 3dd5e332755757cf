//! What the caller tells the passes.

use std::collections::BTreeMap;
use std::fmt::Display;

/// Values for specialization constants, and what to preserve. Passes read them from their
/// [`Context`](crate::Context). By default there are no values, and nothing is preserved.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Settings {
    pub(crate) specializations: BTreeMap<u32, String>,
    pub(crate) preserves_bindings: bool,
    pub(crate) preserves_interface: bool,
    pub(crate) preserves_spec_constants: bool,
}

impl Settings {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives `set-spec-constants` a value for the constant with this `SpecId`. The value's text,
    /// such as `true`, `-3`, `0xff` or `1.5`, is read as the constant's own type.
    pub fn specialize(mut self, spec_id: u32, value: impl Display) -> Self {
        self.specializations.insert(spec_id, value.to_string());
        self
    }

    /// Whether `dead-interface` keeps the unused variables that have a descriptor set or a binding.
    pub fn preserve_bindings(self, preserves_bindings: bool) -> Self {
        Self { preserves_bindings, ..self }
    }

    /// Whether `dead-interface` keeps all that an entry point lists.
    pub fn preserve_interface(self, preserves_interface: bool) -> Self {
        Self { preserves_interface, ..self }
    }

    /// Whether `dead-interface` keeps the unused constants that have a `SpecId`.
    pub fn preserve_spec_constants(self, preserves_spec_constants: bool) -> Self {
        Self { preserves_spec_constants, ..self }
    }
}
