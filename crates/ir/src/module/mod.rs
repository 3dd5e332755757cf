//! A module: declarations, and the function bodies that use them.

mod decorations;
mod definitions;
mod extents;
mod float_modes;
mod globals;
mod type_queries;
mod type_rules;
mod volatility;

pub use definitions::{GlobalDef, Signature, StorageClass, TypeDef};
pub use extents::Extent;
pub use float_modes::FloatModes;
pub use globals::Globals;

use crate::{Function, Global, Type};

/// A whole program. Bodies are apart from the [`Globals`], so they can be edited in parallel.
#[derive(Clone, Debug, Default)]
pub struct Module {
    globals: Globals,
    functions: Vec<Function>,
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self::default()
    }

    /// All that is declared outside the function bodies.
    pub fn globals(&self) -> &Globals {
        &self.globals
    }

    /// The declarations, to edit.
    pub fn globals_mut(&mut self) -> &mut Globals {
        &mut self.globals
    }

    /// The function bodies.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The declarations and the bodies, to edit together.
    pub fn parts_mut(&mut self) -> (&mut Globals, &mut Vec<Function>) {
        (&mut self.globals, &mut self.functions)
    }

    /// Declares a function, and returns its empty body.
    pub fn add_function(&mut self, name: &str, parameters: &[Type], result: Type) -> &mut Function {
        let global =
            self.globals.add(GlobalDef::Function(Signature::new(parameters.to_vec(), result, 0)));
        self.globals.set_name(global, name);
        self.functions.push_mut(Function::new(global, parameters, result))
    }

    /// The body of the function that `global` declares, found by search.
    pub fn function(&self, global: Global) -> Option<&Function> {
        self.functions.iter().find(|function| function.global() == global)
    }

    /// The first function with this name.
    pub fn function_named(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| self.globals.name(function.global()) == Some(name))
    }
}
