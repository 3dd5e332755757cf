//! Asking for memory before it is needed. For phiweb's own crates: not part of the promised API.
//!
//! An allocation that fails ends the process. So whoever is about to work on a function, or is making
//! it larger, asks whether a multiple of its [footprint](Function::footprint) can still be reserved,
//! and gives an error if not. The reservation is given back untouched.

use crate::{Function, Global};
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Asking takes system calls, so it is done once for this much code.
const STEP: usize = 2 << 20;

/// Always left over, for all that is too small to ask about.
const MARGIN: usize = 64 << 20;

/// So many bytes are too few to ask about.
const LITTLE: usize = MARGIN / 4;

/// What all threads have been granted and may be about to use. Two must not count on the same memory.
static GRANTED: AtomicUsize = AtomicUsize::new(0);

/// So many bytes could not be reserved.
#[derive(Clone, Copy, Debug)]
pub struct NoRoom(usize);

impl fmt::Display for NoRoom {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "it may need another {} MiB of memory, which cannot be reserved", self.0 >> 20)
    }
}

/// Fails unless `bytes` can be reserved, besides what every [`Room`] has been granted.
pub fn ask(bytes: usize) -> Result<(), NoRoom> {
    Room::default().ask(bytes)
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
        self.unasked += size.saturating_sub(known.map_or(0, |last| last.1));
        if self.unasked < STEP {
            return Ok(());
        }
        self.reserve(size.saturating_mul(times).saturating_add(besides))
    }

    /// Fails unless `bytes` can be reserved, besides what has been granted to others.
    #[inline]
    pub fn ask(&mut self, bytes: usize) -> Result<(), NoRoom> {
        if bytes < LITTLE { Ok(()) } else { self.reserve(bytes) }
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
