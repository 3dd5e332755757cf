//! Optimisations.
