//! The engine, with toy operators.

mod arguments;
mod branches;
mod generated;
mod mistakes;
mod running;
mod toys;
