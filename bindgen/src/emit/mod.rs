//! Writes an interface as source code. The guest's text gets there only as an identifier from
//! [`names`], or as an escaped string literal.

pub mod c;
pub mod cxx;
pub mod names;
mod process;
pub mod rust;
pub mod syntax;
