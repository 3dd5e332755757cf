//! Holding back Ctrl-C while a temporary file exists, so that none is left behind.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

struct Signals {
    /// The signal that has come, or zero.
    received: Arc<AtomicUsize>,
    /// Whether a signal ends the process at once.
    is_fatal: Arc<AtomicBool>,
    holders: Mutex<usize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let (received, is_fatal) = (Arc::default(), Arc::new(AtomicBool::new(true)));
    for signal in [SIGINT, SIGTERM] {
        // The handler sets `received` and then reads `is_fatal`, and a new holder does the reverse.
        // So one of them sees the other. If there can be no handler, the signal stays fatal.
        _ = flag::register_usize(signal, Arc::clone(&received), signal as usize)
            .and_then(|_| flag::register_conditional_default(signal, Arc::clone(&is_fatal)));
    }
    Signals { received, is_fatal, holders: Mutex::new(0) }
});

/// While any exists, a signal waits. The last to be dropped then ends the process with it.
pub struct Hold(());

impl Hold {
    /// After a signal this does not return: it waits for the other holders to end the process.
    pub fn new() -> Self {
        change_holders(1);
        let hold = Self(());
        if SIGNALS.received.load(SeqCst) != 0 {
            drop(hold);
            loop {
                std::thread::park();
            }
        }
        hold
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        change_holders(-1);
    }
}

fn change_holders(change: isize) {
    let mut holders = SIGNALS.holders.lock().unwrap_or_else(PoisonError::into_inner);
    *holders = holders.wrapping_add_signed(change);
    SIGNALS.is_fatal.store(*holders == 0, SeqCst);
    if let (0, signal @ 1..) = (*holders, SIGNALS.received.load(SeqCst)) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
}
