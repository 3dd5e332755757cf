//! The values of `--target-env`.

use crate::failure::{Failure, Outcome};

pub struct Environment {
    pub name: &'static str,
    /// The newest version of SPIR-V that it takes.
    pub newest: (u8, u8),
}

const fn up_to(minor: u8, name: &'static str) -> Environment {
    Environment { name, newest: (1, minor) }
}

#[rustfmt::skip]
static ENVIRONMENTS: &[Environment] = &[
    up_to(0, "vulkan1.0"), up_to(3, "vulkan1.1"), up_to(4, "vulkan1.1spv1.4"),
    up_to(5, "vulkan1.2"), up_to(6, "vulkan1.3"), up_to(6, "vulkan1.4"),
    up_to(0, "spv1.0"), up_to(1, "spv1.1"), up_to(2, "spv1.2"), up_to(3, "spv1.3"),
    up_to(4, "spv1.4"), up_to(5, "spv1.5"), up_to(6, "spv1.6"),
    up_to(0, "opencl1.2"), up_to(0, "opencl1.2embedded"),
    up_to(0, "opencl2.0"), up_to(0, "opencl2.0embedded"),
    up_to(0, "opencl2.1"), up_to(0, "opencl2.1embedded"),
    up_to(2, "opencl2.2"), up_to(2, "opencl2.2embedded"),
    up_to(0, "opengl4.0"), up_to(0, "opengl4.1"), up_to(0, "opengl4.2"),
    up_to(0, "opengl4.3"), up_to(0, "opengl4.5"),
];

impl Environment {
    /// Like spirv-opt, this goes by how `name` starts, so `vulkan1.2.198` is `vulkan1.2`.
    pub fn named(name: &str) -> Outcome<&'static Self> {
        let fitting = ENVIRONMENTS.iter().filter(|it| name.starts_with(it.name));
        fitting.max_by_key(|it| it.name.len()).ok_or_else(|| {
            let names: Vec<_> = ENVIRONMENTS.iter().map(|it| it.name).collect();
            let (name, names) = (name.escape_debug(), names.join(", "));
            Failure::WrongCall(format!("--target-env cannot take `{name}`: it takes {names}"))
        })
    }
}
