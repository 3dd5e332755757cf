//! Lowerings, which bring code nearer to what a back end selects instructions from.
