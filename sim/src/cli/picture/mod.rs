//! A process as a graph of nodes and queues, with its hang standing out.

pub mod dot;
pub mod html;
mod layout;
mod look;
mod markup;
mod parts;
mod scene;
mod sections;
pub mod svg;
