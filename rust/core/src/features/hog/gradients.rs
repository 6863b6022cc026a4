//! An image's gradients by [-1 0 1]. In colour each pixel takes its steepest channel, the first of B, G
//! and R among equals.

use super::Field;
use crate::features::{Pixels, Region};
use crate::with_simd;

pub struct Gradients {
    gamma: bool,
    channels: Vec<Channel>,
}

struct Channel {
    /// With a margin of one pixel.
    bytes: Vec<u8>,
    /// The rows above, at and below the current one, after gamma.
    rows: [Vec<f32>; 3],
}

impl Gradients {
    /// `gamma` takes the pixels' square roots first.
    pub fn new(image: Pixels<'_>, region: Region, gamma: bool) -> Self {
        let channel = |channel| Channel {
            bytes: image.channel(channel, region, 1),
            rows: std::array::from_fn(|_| vec![0.0; region.width() + 2]),
        };
        Self { gamma, channels: (0..image.channels()).map(channel).collect() }
    }
}

impl Field for Gradients {
    fn row(&mut self, y: usize, along_x: &mut [f32], along_y: &mut [f32]) {
        let gamma = self.gamma;
        with_simd!(_ => for (index, Channel { bytes, rows }) in self.channels.iter_mut().enumerate() {
            for new in if y == 0 { 0..3 } else { y + 2..y + 3 } {
                let row = &mut rows[new % 3];
                load(&bytes[new * row.len()..], gamma, row);
            }
            differences(&rows[y % 3], &rows[(y + 1) % 3], &rows[(y + 2) % 3], index == 0, along_x, along_y);
        });
    }
}

#[inline(always)]
fn load(bytes: &[u8], gamma: bool, row: &mut [f32]) {
    for (value, &byte) in row.iter_mut().zip(bytes) {
        *value = if gamma { f32::from(byte).sqrt() } else { byte.into() };
    }
}

#[inline(always)]
fn differences(up: &[f32], row: &[f32], down: &[f32], first: bool, along_x: &mut [f32], along_y: &mut [f32]) {
    let width = along_x.len();
    let (up, down, along_y) = (&up[1..][..width], &down[1..][..width], &mut along_y[..width]);
    let (left, right) = (&row[..width], &row[2..][..width]);
    for x in 0..width {
        let (new, old) = ((right[x] - left[x], down[x] - up[x]), (along_x[x], along_y[x]));
        let steeper = first || new.0 * new.0 + new.1 * new.1 > old.0 * old.0 + old.1 * old.1;
        (along_x[x], along_y[x]) = if steeper { new } else { old };
    }
}
