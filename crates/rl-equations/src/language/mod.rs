//! From text to a graph of operations on numbers.

mod calls;
mod explain;
pub(crate) mod graph;
pub(crate) mod lexer;
mod lists;
pub(crate) mod parser;
pub(crate) mod scope;
