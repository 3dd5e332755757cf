//! The back-end intrinsics, and the state outside the module that they read and write.

use super::data::Data;
use super::lanes::Lanes;
use super::machine::Machine;
use super::outcome::{FaultKind, Step, Stop};
use phiweb_ir::{Inst, Op, SpirvNames, Type};
use std::collections::BTreeMap;

const MAX_PORTS: usize = 1 << 20;

/// A place that back-end intrinsics reach. It holds one scalar or vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Port {
    /// The input at this base plus offset.
    Input(u32),
    /// The uniform at this base plus offset.
    Uniform(u32),
    /// The output at this base plus offset.
    Output(u32),
    /// A built-in by SPIR-V's number, and its element: 0 unless it is an array or a matrix.
    SystemValue(u32, u32),
    /// The atomic counter in this buffer, at this byte offset.
    Counter(u32, u32),
}

pub(super) type Ports = BTreeMap<Port, Data>;

/// Whether `new` has written what `old` has, wherever that is defined.
pub(super) fn ports_refine(new: &Ports, old: &Ports) -> bool {
    new.keys().eq(old.keys()) && new.values().zip(old.values()).all(|(new, old)| new.refines(old))
}

impl Machine<'_, '_> {
    pub(super) fn run_intrinsic(&mut self, inst: Inst) -> Step<Option<Data>> {
        let function = self.frame.function;
        let (ty, operands, words) =
            (function.result_type(inst), function.operands(inst), function.words(inst));
        let offset = match operands.first() {
            Some(&offset) => {
                self.read_lanes(offset)
                    .get(0)
                    .ok_or_else(|| Stop::undefined("an undefined offset"))? as u32
            }
            None => 0,
        };
        let address = words[0].wrapping_add(offset);
        let port = match function.op(inst) {
            Op::LoadInput => Port::Input(address),
            Op::LoadUniform => Port::Uniform(address),
            Op::LoadOutput => Port::Output(address),
            Op::SystemValue => Port::SystemValue(words[0], offset),
            Op::StoreOutput => {
                return self
                    .store_output(
                        Port::Output(address),
                        words[1] as usize,
                        self.read_lanes(operands[1]),
                    )
                    .map(|()| None);
            }
            _ => {
                let port = Port::Counter(words[1], offset);
                let old = self.read_port(port, ty);
                let name = SpirvNames::Opcode
                    .name(words[0])
                    .and_then(|name| name.strip_prefix("OpAtomic"));
                if name != Some("Load") {
                    let new = name.and_then(|name| self.updated(name, old, &operands[1..]));
                    self.write_port(
                        port,
                        new.ok_or_else(|| {
                            Stop::unsupported("not an atomic operation on a counter")
                        })?,
                    )?;
                }
                return Ok(Some(old.into()));
            }
        };
        Ok(Some(self.read_port(port, ty).into()))
    }

    /// Lanes that the port lacks, or holds as another type, are undefined.
    fn read_port(&self, port: Port, ty: Type) -> Lanes {
        let held = self
            .ports
            .get(&port)
            .and_then(Data::lanes)
            .filter(|held| held.ty().lane_type() == ty.lane_type());
        Lanes::from_fn(ty, |lane| held?.get(lane))
    }

    fn write_port(&mut self, port: Port, lanes: Lanes) -> Step {
        self.ports.insert(port, lanes.into());
        if self.ports.len() > MAX_PORTS {
            return Err(Stop::new(
                FaultKind::OutOfMemory,
                "too many outputs and counters were written",
            ));
        }
        Ok(())
    }

    fn store_output(&mut self, port: Port, first_lane: usize, stored: Lanes) -> Step {
        let held_lanes =
            self.ports.get(&port).and_then(Data::lanes).map_or(0, |held| held.ty().lanes());
        let mut merged = self.read_port(
            port,
            stored.ty().with_lanes(held_lanes.max(first_lane + stored.ty().lanes())),
        );
        stored
            .iter()
            .enumerate()
            .for_each(|(position, lane)| merged.set(first_lane + position, lane));
        self.write_port(port, merged)
    }
}
