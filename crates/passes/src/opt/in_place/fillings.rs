//! The successive contents of a part of a local.

use super::address::{Address, Path};
use super::origins::Origin;
use super::shapes::Sizes;
use crate::opt::cse::Timeline;
use crate::pointers::type_at;
use phiweb_ir::{Function, Globals, Inst, Type};

/// A write to the part.
pub(super) struct Write {
    pub inst: Inst,
    /// What it covers, counting from the part.
    pub path: Path,
    pub origin: Option<Origin>,
}

/// Writes in one block that each copy some of the same original, or one write that is no copy.
pub(super) struct Filling {
    pub first_write: Inst,
    pub last_write: Inst,
    /// The original and its first read, if afterwards all of the part is that or is undefined.
    pub original: Option<(Address, Inst)>,
}

/// The fillings that the reachable `writes` to a part of type `ty` make, in the order of `timeline`.
pub(super) fn group(
    function: &Function,
    globals: &Globals,
    timeline: &Timeline,
    sizes: &mut Sizes,
    ty: Type,
    mut writes: Vec<Write>,
) -> Vec<Filling> {
    writes.retain(|write| timeline.time(write.inst) != 0);
    writes.sort_by_key(|write| timeline.time(write.inst));
    let (size, mut rest, mut fillings) = (sizes.get(globals, ty), &writes[..], Vec::new());
    while let Some(first) = rest.first() {
        let address = first.address();
        let continues = |write: &&Write| {
            write.address() == address
                && function.block_of(write.inst) == function.block_of(first.inst)
        };
        let (mut count, mut covered) = (0, 0u64);
        for write in rest.iter().take_while(continues) {
            let part = type_at(globals, ty, &write.path).map_or(0, |part| sizes.get(globals, part));
            (count, covered) = (count + 1, covered.saturating_add(part));
            if covered >= size {
                break;
            }
        }
        let run;
        (run, rest) = rest.split_at(count);
        // What the only filling leaves out is undefined. Any other would leave an older content.
        let is_whole =
            count == writes.len() || covered == size && size < u64::MAX && are_disjoint(run);
        let reads = run.iter().flat_map(|write| &write.origin).flat_map(|origin| &origin.reads);
        let first_read = reads.copied().min_by_key(|&read| timeline.time(read));
        fillings.push(Filling {
            first_write: first.inst,
            last_write: run[count - 1].inst,
            original: address.filter(|_| is_whole).cloned().zip(first_read),
        });
    }
    fillings
}

impl Write {
    fn address(&self) -> Option<&Address> {
        self.origin.as_ref().map(|origin| &origin.address)
    }
}

fn are_disjoint(writes: &[Write]) -> bool {
    let mut paths: Vec<&Path> = writes.iter().map(|write| &write.path).collect();
    paths.sort_unstable();
    paths.windows(2).all(|pair| !pair[1].starts_with(pair[0]))
}
