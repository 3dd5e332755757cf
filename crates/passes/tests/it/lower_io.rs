//! `lower-io` on generated interfaces, judged against a layout worked out here.

use phiweb_check::{Data, Interpreter, Port, verify};
use phiweb_ir::{Constant, Globals, Module, Op, Type, parse};
use phiweb_passes::lower::{io_bases, lower_io_with};
use proptest::prelude::*;
use proptest::sample::Index;
use std::fmt::Write;

#[derive(Clone, Debug)]
enum Shape {
    Vector(usize),
    Array(Box<Shape>, usize),
    Struct(Vec<Shape>),
}

impl Shape {
    fn parts(&self) -> Vec<Shape> {
        match self {
            Self::Vector(1) => Vec::new(),
            Self::Vector(lanes) => vec![Self::Vector(1); *lanes],
            Self::Array(element, count) => vec![(**element).clone(); *count],
            Self::Struct(members) => members.clone(),
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Vector(lanes) => Type::I32.with_lanes(*lanes).to_string(),
            Self::Array(element, count) => format!("@a{count}_{}", element.tag()),
            Self::Struct(members) => {
                format!("@s_{}_e", members.iter().map(Self::tag).collect::<Vec<_>>().join("_"))
            }
        }
    }

    fn tag(&self) -> String {
        self.name().replace('@', "")
    }

    /// Declares this type and its parts, each with its pointer types.
    fn declare(&self, lines: &mut Vec<String>) {
        self.parts().iter().for_each(|part| part.declare(lines));
        let own = match self {
            Self::Vector(_) => None,
            Self::Array(element, count) => Some(format!("array {}, @n{count}", element.name())),
            Self::Struct(members) => Some(format!(
                "struct {}",
                members.iter().map(Self::name).collect::<Vec<_>>().join(", ")
            )),
        };
        let pointers = CLASSES.map(|class| {
            format!("@{class}_{} = type pointer {class}, {}", self.tag(), self.name())
        });
        for line in
            own.map(|own| format!("{} = type {own}", self.name())).into_iter().chain(pointers)
        {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }

    /// Data whose lanes count up from `next`.
    fn numbered(&self, next: &mut u64) -> Data {
        let Self::Vector(lanes) = *self else {
            return Data::composite(self.parts().iter().map(|part| part.numbered(next)));
        };
        *next += 4;
        Constant::new(Type::I32.with_lanes(lanes), *next..).into()
    }

    /// The vectors of `data` with their addresses, one unit to a lane.
    fn lay_out(&self, data: &Data, end: &mut u32, found: &mut Vec<(u32, Data)>) {
        if let Self::Vector(lanes) = *self {
            return found.push((std::mem::replace(end, *end + lanes as u32), data.clone()));
        }
        for (position, part) in self.parts().iter().enumerate() {
            part.lay_out(&data.part(position as u64).unwrap(), end, found);
        }
    }
}

const CLASSES: [&str; 3] = ["Input", "Uniform", "Output"];

fn shapes() -> impl Strategy<Value = Shape> {
    (1..=4usize).prop_map(Shape::Vector).prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            (inner.clone(), 1..=3usize)
                .prop_map(|(element, count)| Shape::Array(element.into(), count)),
            prop::collection::vec(inner, 1..=3).prop_map(Shape::Struct),
        ]
    })
}

fn lane_count(globals: &Globals, ty: Type) -> u32 {
    let parts = (0..globals.part_count(ty).unwrap_or(0))
        .map(|index| lane_count(globals, globals.part_type(ty, index).unwrap()));
    parts.sum::<u32>().max(1)
}

/// The class to read, each index with whether it is dynamic, and whether to use `copy_memory`.
type Transfer = (usize, Vec<(Index, bool)>, bool);

/// Copies the whole input to the output, and then the parts that `transfers` name.
fn program(shape: &Shape, transfers: &[Transfer]) -> Module {
    let mut lines: Vec<String> =
        (1..=3).map(|count| format!("@n{count}: u32 = const {count}")).collect();
    shape.declare(&mut lines);
    let (mut text, root) = (lines.join("\n") + "\n", shape.tag());
    for class in CLASSES {
        writeln!(
            text,
            "@pad{class}: @{class}_i32 = variable\n@{class}: @{class}_{root} = variable"
        )
        .unwrap();
    }
    text += "fn @f(%dynamic: i32x4) {\nentry:\n";
    CLASSES
        .iter()
        .for_each(|class| writeln!(text, "%{class}: @{class}_{root} = global @{class}").unwrap());
    (0..4).for_each(|index| writeln!(text, "%c{index}: i32 = const {index}").unwrap());
    text += "copy_memory %Output, %Input\n";
    for (n, (class, path, copies)) in transfers.iter().enumerate() {
        let (class, mut part, mut indices) = (CLASSES[*class], shape.clone(), String::new());
        for (index, is_dynamic) in path {
            if !part.parts().is_empty() {
                let index = index.index(part.parts().len());
                indices += &match *is_dynamic && !matches!(part, Shape::Struct(_)) {
                    true => format!(", %dynamic.{}", &"xyzw"[index..=index]),
                    false => format!(", %c{index}"),
                };
                part = part.parts().swap_remove(index);
            }
        }
        let (tag, name) = (part.tag(), part.name());
        writeln!(text, "%from{n}: @{class}_{tag} = access_chain %{class}{indices}").unwrap();
        writeln!(text, "%to{n}: @Output_{tag} = access_chain %Output{indices}").unwrap();
        writeln!(text, "%part{n}: {name} = load %from{n}\nemit %part{n}").unwrap();
        text += &if *copies {
            format!("copy_memory %to{n}, %from{n}\n")
        } else {
            format!("store %to{n}, %part{n}\n")
        };
    }
    parse(&(text + "ret\n}\n")).unwrap()
}

proptest! {
    #![proptest_config(phiweb_testkit::config(96))]

    #[test]
    fn ports_hold_what_the_variables_held(
        shape in shapes(),
        transfers in prop::collection::vec((0..3usize, prop::collection::vec(any::<(Index, bool)>(), 0..4), any::<bool>()), 0..6),
    ) {
        let before = program(&shape, &transfers);
        verify(&before).unwrap();
        let mut after = before.clone();
        prop_assert!(lower_io_with(&mut after, &lane_count));
        verify(&after).unwrap();
        let function = &after.functions()[0];
        let is_left = |op: Op| matches!(op, Op::Global | Op::AccessChain | Op::Load | Op::Store | Op::CopyMemory);
        prop_assert!(!function.all_insts().any(|inst| is_left(function.op(inst))));

        // Each variable follows a padding variable of one lane.
        let bases = io_bases(before.globals(), &lane_count);
        prop_assert_eq!(bases.iter().map(|&(_, base)| base).collect::<Vec<_>>(), [0, 1, 0, 1, 0, 1]);
        let laid_out = |data: &Data| {
            let mut found = Vec::new();
            shape.lay_out(data, &mut 1, &mut found);
            found
        };
        let (mut old, mut new, mut next) = (Interpreter::new(&before), Interpreter::new(&after), 0);
        for (variable, port) in [(bases[1].0, Port::Input as fn(u32) -> Port), (bases[3].0, Port::Uniform)] {
            let data = shape.numbered(&mut next);
            new = laid_out(&data).into_iter().fold(new, |new, (address, vector)| new.port(port(address), vector));
            old = old.input(variable, data);
        }
        let arguments = [Constant::new(Type::I32.with_lanes(4), 0..).into()];
        let (old, new) = (old.run(&before.functions()[0], &arguments), new.run(function, &arguments));
        prop_assert!(old.fault().is_none() && new.fault().is_none());
        prop_assert_eq!(new.emitted(), old.emitted());
        for (address, vector) in laid_out(old.variable(bases[5].0).unwrap()) {
            prop_assert_eq!(new.port(Port::Output(address)), Some(&vector));
        }
    }
}
