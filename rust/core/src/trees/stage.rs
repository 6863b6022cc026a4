//! Trees as a stage of a detector.
//!
//! A window's features are numbered by plane, then row, then column, and one more is always 0.

use super::forest::{Forest, MAX_LEAF, REJECTED};
use super::refiner::Refiner;
use crate::boxes::Scored;
use crate::frame::Frame;
use crate::planes::{APRON, Family, Layout, Recipe};
use crate::scan::{Classifier, Pose, Tile, Window};
use crate::{Result, ensure, threads};

/// Reads a window's features, for training and for detection alike.
#[derive(Clone)]
pub struct Sampler {
    window: Window,
    recipe: Recipe,
}

impl Sampler {
    pub fn new(window: Window, recipe: Recipe) -> Self {
        Self { window, recipe }
    }

    /// The number of features, which is also the index of the one that is always 0.
    pub fn feature_count(&self) -> usize {
        self.recipe.plane_count() * self.window.rows() * self.window.columns()
    }

    /// The features of the window at each pose, one row each, with the final 0.
    pub fn sample(&self, frame: &Frame, poses: &[Pose]) -> Result<Vec<u8>> {
        let (columns, rows) = (self.window.columns(), self.window.rows());
        let mut samples = vec![0; poses.len() * (self.feature_count() + 1)];
        threads::map(samples.chunks_mut(self.feature_count() + 1).zip(poses), |(sample, pose)| {
            self.recipe.with_planes(frame, &self.window.grid(pose, [1, 1], APRON), |planes| {
                for (plane, sample) in sample.chunks_exact_mut(columns * rows).enumerate() {
                    for (row, sample) in sample.chunks_exact_mut(columns).enumerate() {
                        sample.copy_from_slice(
                            &planes.data[planes.layout().offset(plane, row, 0)..][..columns],
                        );
                    }
                }
            })
        })?;
        Ok(samples)
    }

    /// A feature's plane, row and column, a byte each, so that finding it in a tile needs no division.
    fn pack(&self, feature: u32) -> u32 {
        let (columns, rows) = (self.window.columns() as u32, self.window.rows() as u32);
        (feature / (columns * rows)) << 16 | (feature / columns % rows) << 8 | (feature % columns)
    }
}

/// The forest and the refiner, reading features by the same numbers.
struct Readers {
    forest: Forest,
    refiner: Refiner,
}

impl Readers {
    fn relocated(&self, offset: impl Fn(u32) -> u32) -> Self {
        Self { forest: self.forest.relocated(&offset), refiner: self.refiner.relocated(&offset) }
    }

    fn unpacked(&self, layout: Layout) -> Self {
        self.relocated(|packed| {
            let [column, row, plane, _] = packed.to_le_bytes().map(usize::from);
            layout.offset(plane, row, column) as u32
        })
    }
}

pub struct TreeStage {
    sampler: Sampler,
    packed: Readers,
    for_crops: Readers,
}

impl TreeStage {
    pub fn new(sampler: Sampler, forest: Forest, refiner: Refiner) -> Self {
        let packed = Readers { forest, refiner }.relocated(|feature| sampler.pack(feature));
        let window = &sampler.window;
        let for_crops = packed.unpacked(Layout::new(window.columns() + 2 * APRON, window.rows() + 2 * APRON));
        Self { sampler, packed, for_crops }
    }
}

impl Classifier for TreeStage {
    fn window(&self) -> &Window {
        &self.sampler.window
    }

    fn uses_chroma(&self) -> bool {
        self.sampler.recipe.uses(Family::Chroma)
    }

    fn check_can_scan(&self) -> Result<()> {
        let most = i16::MAX as usize / MAX_LEAF as usize;
        ensure!(self.packed.forest.tree_count() <= most, "a first stage has at most {most} trees");
        Ok(())
    }

    /// Keeps only the windows that score no lower than any of their eight neighbours.
    fn scan(&self, frame: &Frame, tile: &Tile) -> Vec<Scored> {
        let window = self.window();
        let grid = window.grid(&tile.first, [tile.columns, tile.rows], APRON);
        self.sampler.recipe.with_planes(frame, &grid, |planes| {
            let readers = self.packed.unpacked(planes.layout());
            let stride = grid.columns;
            let mut scores = vec![REJECTED; ((tile.rows - 1) * stride + tile.columns).next_multiple_of(64)];
            let survivors = readers.forest.scan(planes.data, &mut scores);
            let peaks = survivors.into_iter().filter_map(|index| {
                let (row, column) = (index / stride, index % stride);
                let around = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
                let beaten = |row| {
                    around(column, tile.columns).any(|column| scores[row * stride + column] > scores[index])
                };
                (row < tile.rows && column < tile.columns && !around(row, tile.rows).any(beaten)).then(|| {
                    let pose = window.moved(&tile.first, column, row);
                    let rect = window.object(&pose, readers.refiner.shifts(&planes.data[index..]));
                    Scored { rect, score: scores[index].into() }
                })
            });
            peaks.collect()
        })
    }

    fn rescore(&self, frame: &Frame, pose: &Pose) -> Option<Scored> {
        self.sampler.recipe.with_planes(frame, &self.window().grid(pose, [1, 1], APRON), |planes| {
            let score = self.for_crops.forest.score(planes.data)? as f32;
            Some(Scored {
                rect: self.window().object(pose, self.for_crops.refiner.shifts(planes.data)),
                score,
            })
        })
    }
}
