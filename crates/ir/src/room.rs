//! Asking for memory before it is needed. For phiweb's own crates: not part of the promised API.
//!
//! An allocation that fails ends the process. So whoever is about to work on a function, or is making
//! it larger, asks whether a multiple of its [footprint](Function::footprint) can still be reserved,
//! and gives an error if not. The reservation is given back untouched.
//!
//! While it is held, another thread's allocation may fail for it. So this is for a program that
//! [asks for it](watch), as phiweb's commands do. In any other, only huge amounts are asked about.

use crate::{Function, Global};
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Asking takes system calls, so it is done once for this much code.
const STEP: usize = 2 << 20;

/// Always left over, for all that is too small to ask about.
const MARGIN: usize = 64 << 20;

/// So many bytes are too few to ask about.
const LITTLE: usize = MARGIN / 4;

/// So many are asked about in every program: only quadratic phis need them.
const HUGE: usize = 320 << 20;

static IS_WATCHING: AtomicBool = AtomicBool::new(false);

/// What all [`Room`]s have been granted, and their threads may be about to use.
static GRANTED: AtomicUsize = AtomicUsize::new(0);

/// So many bytes could not be reserved.
#[derive(Clone, Copy, Debug)]
pub struct NoRoom(usize);

impl fmt::Display for NoRoom {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "it may need another {} MiB of memory, which cannot be reserved", self.0 >> 20)
    }
}

/// Turns every check on, for the whole process.
pub fn watch() {
    IS_WATCHING.store(true, Relaxed);
}

/// Fails unless `bytes` can be reserved, besides what every [`Room`] has been granted. It grants nothing.
pub fn ask(bytes: usize) -> Result<(), NoRoom> {
    let least = if IS_WATCHING.load(Relaxed) { LITTLE } else { HUGE };
    if bytes < least { Ok(()) } else { Room::default().reserve(bytes) }
}

/// One thread's grant. It lasts until the next, or until it is released or dropped.
#[derive(Debug, Default)]
pub struct Room {
    granted: usize,
    /// The function last checked, and its footprint then.
    last: Option<(Global, usize)>,
    /// How much code has been met or made since the last question.
    unasked: usize,
}

impl Room {
    /// Fails unless there is room for `times` the function, and for `besides`. It is cheap enough to
    /// call after each edit.
    #[inline]
    pub fn check(
        &mut self,
        function: &Function,
        times: usize,
        besides: usize,
    ) -> Result<(), NoRoom> {
        let (global, size) = (function.global(), function.footprint());
        let known = self.last.replace((global, size)).filter(|last| last.0 == global);
        let new = size.saturating_sub(known.map_or(0, |last| last.1));
        self.unasked = self.unasked.saturating_add(new);
        if self.unasked < STEP || !IS_WATCHING.load(Relaxed) {
            return Ok(());
        }
        self.reserve(size.saturating_mul(times).saturating_add(besides))
    }

    /// Fails unless `bytes` can be reserved, besides what has been granted to others.
    #[inline]
    pub fn ask(&mut self, bytes: usize) -> Result<(), NoRoom> {
        if bytes < LITTLE || !IS_WATCHING.load(Relaxed) { Ok(()) } else { self.reserve(bytes) }
    }

    /// Ends the grant, as the work that it was for is done. That work may have kept the memory, so
    /// the next check of a large function asks again.
    #[inline]
    pub fn release(&mut self) {
        self.last.take_if(|last| last.1 >= STEP);
        if self.granted != 0 {
            GRANTED.fetch_sub(std::mem::take(&mut self.granted), Relaxed);
        }
    }

    #[cold]
    fn reserve(&mut self, bytes: usize) -> Result<(), NoRoom> {
        static TURN: Mutex<()> = Mutex::new(());
        // While one thread holds its reservation, another's would fail for no reason.
        let _turn = TURN.lock();
        let others = GRANTED.load(Relaxed) - self.granted;
        let all = others.saturating_add(bytes).saturating_add(MARGIN);
        // The compiler would remove an allocation that nothing sees.
        let reserved = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(all);
        reserved.map_err(|_| NoRoom(all))?;
        GRANTED.fetch_add(bytes.wrapping_sub(self.granted), Relaxed);
        (self.granted, self.unasked) = (bytes, 0);
        Ok(())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No test in this binary calls [`watch`].
    #[test]
    fn a_host_program_is_asked_only_about_huge_amounts() {
        let mut room = Room::default();
        assert!(room.ask(usize::MAX).is_ok() && room.granted == 0);
        assert!(ask(usize::MAX).is_err());
    }
}
