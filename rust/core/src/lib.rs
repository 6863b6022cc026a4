//! quickspot's loops over pixels, windows and features. Nothing here knows Python.
//!
//! Data goes one way: pixels, planes, stages, boxes. Bad input is an [`Error`], never a panic.

#![forbid(unsafe_code)]

pub mod boxes;
pub mod camera;
pub mod counting;
mod error;
pub mod features;
pub mod frame;
pub mod integral;
pub mod keypoints;
pub mod matching;
pub mod motion;
pub mod planes;
pub mod resample;
pub mod scan;
pub mod selectors;
pub mod shape;
pub mod simd;
mod spare;
pub mod text;
pub mod threads;
pub mod trees;
pub mod weak;

pub use error::{Error, Result};
