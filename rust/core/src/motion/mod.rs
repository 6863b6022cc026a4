//! Optical flow: measuring it, carrying it in a frame, and reading it under a window.

mod channels;
mod huber_l1;
mod resizing;
mod sheet;

pub use channels::{Flow, Patch};
pub use huber_l1::HuberL1;
