//! Optical flow: carrying it in a frame, and reading it under a window.

mod channels;

pub use channels::{Flow, Patch};
