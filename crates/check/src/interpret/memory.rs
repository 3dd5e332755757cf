//! Variables: the global ones, then a stack of locals. A pointer is an object and a path into it.

use super::data::{Data, Pointer, Repr};
use super::outcome::{FinalVariable, Step, Stop};
use super::shapes::Shapes;
use phiweb_ir::{Decoration, Global, GlobalDef, Globals, StorageClass, Type, TypeDef};

struct Object {
    data: Data,
    serial: u64,
    is_written: bool,
}

struct GlobalVariable {
    global: Global,
    class: StorageClass,
    is_read_only: bool,
    /// Unless its initializer cannot be computed and no input replaces it.
    is_known: bool,
    start: Data,
}

#[derive(Default)]
pub(super) struct Memory {
    objects: Vec<Object>,
    /// Beside the first objects.
    variables: Vec<GlobalVariable>,
    next_serial: u64,
}

impl Memory {
    pub(super) fn new(globals: &Globals, shapes: &Shapes<'_>) -> Self {
        let mut memory = Self::default();
        for (global, def) in globals.iter() {
            if let GlobalDef::Variable(ty, initializer) = *def
                && let Some((class, pointee)) = globals.pointer(ty)
            {
                let initial = initializer.map(|initializer| shapes.constant(initializer));
                let is_known = !matches!(initial, Some(None));
                let is_read_only = is_read_only(globals, class, pointee);
                let start = initial.flatten().unwrap_or_else(|| shapes.undefined(pointee));
                memory.allocate(start.clone());
                memory.variables.push(GlobalVariable {
                    global,
                    class,
                    is_read_only,
                    is_known,
                    start,
                });
            }
        }
        memory
    }

    fn object_of(&self, global: Global) -> Option<usize> {
        self.variables.binary_search_by_key(&global, |variable| variable.global).ok()
    }

    pub(super) fn supply(&mut self, global: Global, data: Data) {
        if let Some(object) = self.object_of(global) {
            self.variables[object].start = data.clone();
            (self.objects[object].data, self.variables[object].is_known) = (data, true);
        }
    }

    /// A pointer to a global variable.
    pub(super) fn address(&self, global: Global) -> Option<Data> {
        let object = self.object_of(global).filter(|&object| self.variables[object].is_known)?;
        Some(Pointer { object, serial: self.objects[object].serial, path: Vec::new() }.into())
    }

    /// A pointer to a new variable.
    pub(super) fn allocate(&mut self, data: Data) -> Data {
        let (object, serial) = (self.objects.len(), self.next_serial);
        self.next_serial += 1;
        self.objects.push(Object { data, serial, is_written: false });
        Pointer { object, serial, path: Vec::new() }.into()
    }

    pub(super) fn object_count(&self) -> usize {
        self.objects.len()
    }

    pub(super) fn free_from(&mut self, object: usize) {
        self.objects.truncate(object);
    }

    fn follow<'p>(&self, pointer: &'p Data) -> Step<&'p Pointer> {
        let Repr::Pointer(pointer) = &pointer.0 else {
            return Err(Stop::undefined("an access through an undefined pointer"));
        };
        match self.objects.get(pointer.object) {
            Some(object) if object.serial == pointer.serial => Ok(pointer),
            _ => Err(Stop::undefined("an access to a variable whose function has returned")),
        }
    }

    pub(super) fn load(&self, pointer: &Data) -> Step<Data> {
        let pointer = self.follow(pointer)?;
        self.objects[pointer.object].data.at(&pointer.path).ok_or_else(out_of_range)
    }

    /// Returns how many cells it allocated.
    pub(super) fn store(&mut self, pointer: &Data, data: Data) -> Step<usize> {
        let pointer = self.follow(pointer)?;
        if self.variables.get(pointer.object).is_some_and(|variable| variable.is_read_only) {
            return Err(Stop::undefined("a store to read-only memory"));
        }
        let object = &mut self.objects[pointer.object];
        object.is_written = true;
        object.data.replace(&pointer.path, data).ok_or_else(out_of_range)
    }

    pub(super) fn contents(&self) -> impl Iterator<Item = &Data> {
        self.objects.iter().map(|object| &object.data)
    }

    fn is_output(&self, object: usize) -> bool {
        self.objects[object].is_written && self.variables[object].class != StorageClass::PRIVATE
    }

    pub(super) fn outputs(&self) -> impl Iterator<Item = &Data> {
        let outputs = (0..self.variables.len()).filter(|&object| self.is_output(object));
        outputs.map(|object| &self.objects[object].data)
    }

    pub(super) fn into_variables(self) -> Vec<FinalVariable> {
        let finish = |(object, variable): (usize, &GlobalVariable)| FinalVariable {
            global: variable.global,
            data: self.objects[object].data.clone(),
            start: variable.start.clone(),
            is_output: self.is_output(object),
        };
        self.variables.iter().enumerate().map(finish).collect()
    }
}

fn is_read_only(globals: &Globals, class: StorageClass, mut held: Type) -> bool {
    while let Some(&(TypeDef::Array(element, _) | TypeDef::RuntimeArray(element))) =
        globals.type_def(held)
    {
        held = element;
    }
    let is_buffer = |block| globals.decoration(block, Decoration::BUFFER_BLOCK).is_some();
    match class {
        StorageClass::INPUT | StorageClass::UNIFORM_CONSTANT | StorageClass::PUSH_CONSTANT => true,
        StorageClass::UNIFORM => !held.declaration().is_some_and(is_buffer),
        _ => false,
    }
}

fn out_of_range() -> Stop {
    Stop::undefined("an access at an index that is undefined or out of range")
}
