//! Interest points and the descriptors of the patches around them, on one Gaussian scale space.
//!
//! Positions are in pixel-edge coordinates and grey levels run from 0 to 255. Sums of floats have a fixed
//! order and no fused multiplications, so every SIMD level gives the same bits.

mod canny;
mod describe;
mod detect;
mod plane;
mod scale_space;

pub use canny::{Canny, Edge, ORIENTATIONS};
pub use describe::{Descriptor, describe};
pub use detect::{Detector, Keypoint, Search, corners, find};
pub use plane::{Area, Plane};
pub use scale_space::ScaleSpace;
