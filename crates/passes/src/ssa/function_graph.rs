//! Control flow for the views through which the generic crates read a function.

/// Implements `Graph` and `Program` for a view with one lifetime, given its field that is the function.
macro_rules! graph_of_function {
    ($view:ident.$function:tt) => {
        impl phiweb_core::Graph for $view<'_> {
            #[inline]
            fn block_bound(&self) -> usize {
                self.$function.block_bound()
            }

            #[inline]
            fn entry(&self) -> phiweb_core::Block {
                self.$function.entry()
            }

            #[inline]
            fn successors(
                &self,
                block: phiweb_core::Block,
            ) -> impl Iterator<Item = phiweb_core::Block> {
                self.$function.successors(block)
            }
        }

        impl phiweb_core::Program for $view<'_> {
            #[inline]
            fn blocks(&self) -> impl Iterator<Item = phiweb_core::Block> {
                self.$function.blocks()
            }
        }
    };
}

pub(super) use graph_of_function;
