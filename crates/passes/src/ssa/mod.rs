//! Into SSA form and out again.
