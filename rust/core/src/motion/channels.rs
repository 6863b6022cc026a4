//! A flow as two byte channels of a frame, at half size, so that it is resampled as the pixels are.
//!
//! A component of f pixels is stored as 128 ± 16 √|f|: fine where motion is slow, and up to 63 pixels.
//! A frame with no flow reads as one in which nothing moves, so what a model learns from such frames
//! also serves for objects that stand still.

use fearless_simd::prelude::*;

use crate::features::Region;
use crate::features::motion::Vectors;
use crate::frame::{Channel, Frame, Octave, Pixels};
use crate::resample::{Grid, sample};
use crate::{Result, ensure, with_simd};

const CHANNELS: [Channel; 2] = [Channel::FlowX, Channel::FlowY];
const STILL: i16 = 128;
/// The levels between no motion and one pixel.
const ONE_PIXEL: f32 = 16.0;

pub struct Flow {
    components: [Frame; 2],
    size: [usize; 2],
}

impl Flow {
    pub fn new(vectors: Vectors<'_>) -> Result<Self> {
        let size = [vectors.whole().width(), vectors.whole().height()];
        let [width, height] = size.map(|side| side.div_ceil(2));
        let (mut u, mut v) = (vec![0; width * height], vec![0; width * height]);
        let mut sums = vec![[0.0; 2]; 2 * width];
        with_simd!(_ => for (y, (u, v)) in u.chunks_mut(width).zip(v.chunks_mut(width)).enumerate() {
            let rows = [2 * y, (2 * y + 1).min(size[1] - 1)].map(|y| vectors.row(y).as_flattened());
            for ((sum, upper), lower) in sums.as_flattened_mut().iter_mut().zip(rows[0]).zip(rows[1]) {
                *sum = upper + lower;
            }
            sums[2 * width - 1] = sums[size[0] - 1];
            for ((u, v), [left, right]) in u.iter_mut().zip(v).zip(sums.as_chunks().0) {
                (*u, *v) = (encode((left[0] + right[0]) / 4.0), encode((left[1] + right[1]) / 4.0));
            }
        });
        let frame = |bytes: &[u8]| Frame::new(Pixels::new(bytes, width, height, 1)?, false);
        Ok(Self { components: [frame(&u)?, frame(&v)?], size })
    }

    pub fn attach_to(&self, frame: &mut Frame) -> Result<()> {
        let ([width, height], [frame_width, frame_height]) = (self.size, frame.size());
        ensure!(
            self.size == frame.size(),
            "the flow is {width}x{height}, but its frame is {frame_width}x{frame_height}"
        );
        for (channel, component) in CHANNELS.into_iter().zip(&self.components) {
            frame.attach(channel, component.clone(), 1);
        }
        Ok(())
    }
}

#[inline(always)]
fn encode(pixels: f32) -> u8 {
    let level = (pixels.abs().sqrt() * ONE_PIXEL).min(127.0).copysign(pixels);
    // Adding 2^23 leaves the rounded value in the low bits.
    (level + (8_388_608.0 + f32::from(STILL))).to_bits() as u8
}

/// A frame's flow on a grid. One patch can be read into again and again, without allocating.
#[derive(Default)]
pub struct Patch {
    samples: Vec<i16>,
    vectors: Vec<[f32; 2]>,
}

impl Patch {
    /// Takes `side` by `side` samples in each cell of `grid`, which must have some. The vectors are
    /// measured in samples, so they do not depend on an object's size. A mirrored grid negates u.
    pub fn read(&mut self, frame: &Frame, grid: &Grid, side: usize) -> Vectors<'_> {
        let steps = [grid.cell_width, grid.cell_height].map(|cell| cell / side as f64);
        let (columns, rows) = (grid.columns * side, grid.rows * side);
        let fine = Grid { cell_width: steps[0], cell_height: steps[1], columns, rows, ..*grid };
        let Self { samples, vectors } = self;
        vectors.clear();
        vectors.resize(columns * rows, [0.0; 2]);
        for (axis, channel) in CHANNELS.into_iter().enumerate() {
            let Some(octave) = frame.octave(channel, fine.step(1)) else { continue };
            let sign = if axis == 0 && grid.mirrored { -1.0 } else { 1.0 };
            // The limit keeps the vectors finite, however small the cells.
            let scale = sign * (1.0 / steps[axis]).min(1e3) as f32 / (ONE_PIXEL * ONE_PIXEL);
            with_simd!(simd => decode(simd, octave, &fine, samples, vectors, axis, scale));
        }
        Vectors::trusted(vectors, Region::sized(columns, rows))
    }
}

#[inline(always)]
fn decode<S: Simd>(
    simd: S,
    octave: Octave,
    grid: &Grid,
    samples: &mut Vec<i16>,
    vectors: &mut [[f32; 2]],
    axis: usize,
    scale: f32,
) {
    samples.resize(vectors.len() + S::i16s::LEN, 0);
    sample::<S, 1>(simd, octave, grid, samples, 0, 0);
    for (vector, &sample) in vectors.iter_mut().zip(&*samples) {
        let level = f32::from(sample - STILL);
        vector[axis] = level * level.abs() * scale;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::hog::{Norm, Orientations, Quarters};
    use crate::features::motion::Pair;

    #[test]
    fn a_rectangle_read_sees_relative_motion_and_its_mirror_image() {
        // The right half moves at 70°, the centre of bin 3, and the left half is still.
        let (sin, cos) = 70f32.to_radians().sin_cos();
        let vectors: Vec<_> =
            (0..32 * 32).map(|i| if i % 32 < 16 { [0.0; 2] } else { [4.0 * cos, 4.0 * sin] }).collect();
        let mut frame = Frame::new(Pixels::new(&[0; 32 * 32], 32, 32, 1).unwrap(), false).unwrap();
        Flow::new(Vectors::new(&vectors, 32, 32).unwrap()).unwrap().attach_to(&mut frame).unwrap();
        let quarters = Quarters { orientations: Orientations::unsigned::<9>(), norm: Norm::L1 };
        let mut patch = Patch::default();
        for (mirrored, bin) in [(false, 3), (true, 5)] {
            let grid =
                Grid { x: 0.0, y: 0.0, cell_width: 2.0, cell_height: 2.0, columns: 16, rows: 16, mirrored };
            let flow = patch.read(&frame, &grid, 1);
            let table =
                quarters.table(&mut flow.slopes(Pair::AlongX, flow.whole()), flow.whole(), 1).unwrap();
            let mut block = [[0.0]; 36];
            quarters.read(table.view(), flow.whole(), &mut block);
            let share: f32 = block.iter().skip(bin).step_by(9).map(|[value]| value).sum();
            assert!(share > 0.95, "bin {bin} has only {share}");
        }
    }
}
