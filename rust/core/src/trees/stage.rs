//! Trees as a stage of a detector.
//!
//! A window's features are numbered by channel, then row, then column, and one more is always 0.

use super::forest::Forest;
use super::regressor::BoxRegressor;
use super::sweep::{MAX_SCAN_TREES, Rows, SCAN_DEPTH, Sweep};
use crate::boxes::Scored;
use crate::channels::{ChannelSpec, Channels, Family, Layout, PADDING};
use crate::frame::Frame;
use crate::scan::{Classifier, Pose, Tile, Window};
use crate::{Result, ensure, threads, with_simd};

/// For objects at least this many cells high, a shift of one cell matters little, so a scan skips odd rows.
pub const TALL_OBJECT: f32 = 20.0;

/// Reads a window's features, for training and for detection alike.
#[derive(Clone)]
pub struct Sampler {
    pub(super) window: Window,
    pub(super) spec: ChannelSpec,
}

impl Sampler {
    pub fn new(window: Window, spec: ChannelSpec) -> Self {
        Self { window, spec }
    }

    /// The number of features, which is also the index of the one that is always 0.
    pub fn feature_count(&self) -> usize {
        self.spec.channel_count() * self.window.rows() * self.window.columns()
    }

    /// The features of the window at each pose, one row each, with the final 0.
    pub fn sample(&self, frame: &Frame, poses: &[Pose]) -> Result<Vec<u8>> {
        let (columns, rows) = (self.window.columns(), self.window.rows());
        let mut samples = vec![0; poses.len() * (self.feature_count() + 1)];
        threads::map(samples.chunks_mut(self.feature_count() + 1).zip(poses), |(sample, pose)| {
            self.spec.with_channels(frame, &self.window.grid(pose, [1, 1], PADDING), |channels| {
                for (channel, sample) in sample.chunks_exact_mut(columns * rows).enumerate() {
                    for (row, sample) in sample.chunks_exact_mut(columns).enumerate() {
                        sample.copy_from_slice(
                            &channels.data[channels.layout().offset(channel, row, 0)..][..columns],
                        );
                    }
                }
            })
        })?;
        Ok(samples)
    }
}

/// Features of a window, and where they are in the channels of a crop or a tile.
pub(super) struct Inputs {
    packed: Vec<u32>,
    pub(super) in_crop: Vec<u32>,
}

impl Inputs {
    pub(super) fn new(sampler: &Sampler, features: &[u32]) -> Self {
        let (columns, rows) = (sampler.window.columns() as u32, sampler.window.rows() as u32);
        // The channel, row and column, a byte each, so that finding one in a tile needs no division.
        let pack = |feature| {
            (feature / (columns * rows)) << 16 | (feature / columns % rows) << 8 | (feature % columns)
        };
        let inputs = Self { packed: features.iter().copied().map(pack).collect(), in_crop: Vec::new() };
        let crop = Layout::new(columns as usize + 2 * PADDING, rows as usize + 2 * PADDING);
        Self { in_crop: inputs.offsets(crop), ..inputs }
    }

    fn offsets(&self, layout: Layout) -> Vec<u32> {
        let mut offsets = self.packed.clone();
        // In 32 bits, since NEON cannot multiply 64.
        let origin = layout.offset(0, 0, 0);
        let [origin, per_channel, per_row] =
            [origin, layout.offset(1, 0, 0) - origin, layout.stride()].map(|cells| cells as u32);
        with_simd!(_ => for offset in &mut offsets {
            let [channel, row, column] = [*offset >> 16, *offset >> 8 & 255, *offset & 255];
            *offset = origin + channel * per_channel + row * per_row + column;
        });
        offsets
    }
}

pub struct TreeStage {
    sampler: Sampler,
    forest: Forest,
    sweep: Option<Sweep>,
    forest_inputs: Inputs,
    regressor: BoxRegressor,
    regressor_inputs: Inputs,
}

impl TreeStage {
    pub fn new(sampler: Sampler, forest: Forest, regressor: BoxRegressor) -> Self {
        Self {
            sweep: Sweep::new(&forest),
            forest_inputs: Inputs::new(&sampler, &forest.features),
            regressor_inputs: Inputs::new(&sampler, regressor.inputs()),
            sampler,
            forest,
            regressor,
        }
    }

    fn row_step(&self) -> usize {
        if self.window().object_size()[1] < TALL_OBJECT { 1 } else { 2 }
    }
}

impl Classifier for TreeStage {
    fn window(&self) -> &Window {
        &self.sampler.window
    }

    fn uses_chroma(&self) -> bool {
        self.sampler.spec.uses(Family::Chroma)
    }

    fn check_can_scan(&self) -> Result<()> {
        ensure!(
            self.sweep.is_some(),
            "a proposal stage has at most {MAX_SCAN_TREES} trees, of depth {SCAN_DEPTH}"
        );
        Ok(())
    }

    fn scan(&self, frame: &Frame, tile: &Tile) -> Vec<Scored> {
        let rows = (tile.rows - 1) / self.row_step() * self.row_step() + 1;
        let grid = self.window().grid(&tile.first, [tile.columns, rows], PADDING);
        self.sampler.spec.with_channels(frame, &grid, |channels| self.scan_channels(channels, [0, 0], tile))
    }

    fn channels(&self) -> Option<&ChannelSpec> {
        Some(&self.sampler.spec)
    }

    fn scan_channels(&self, channels: &Channels, [column, row]: [usize; 2], tile: &Tile) -> Vec<Scored> {
        let Some(sweep) = &self.sweep else { return Vec::new() };
        let (window, step, layout) = (self.window(), self.row_step(), channels.layout());
        let data = &channels.data[row * layout.stride() + column..];
        let rows =
            Rows { count: tile.rows.div_ceil(step), columns: tile.columns, stride: step * layout.stride() };
        let inputs = self.regressor_inputs.offsets(layout);
        let objects = sweep.peaks(data, &self.forest_inputs.offsets(layout), rows).into_iter().map(|peak| {
            let pose = window.moved(&tile.first, peak.column, peak.row * step);
            let shifts = self.regressor.shifts(&data[peak.row * rows.stride + peak.column..], &inputs);
            Scored::new(window.object(&pose, shifts), peak.score.into())
        });
        objects.collect()
    }

    fn rescore(&self, frame: &Frame, pose: &Pose) -> Option<Scored> {
        self.sampler.spec.with_channels(frame, &self.window().grid(pose, [1, 1], PADDING), |channels| {
            let score = self.forest.score(channels.data, &self.forest_inputs.in_crop)? as f32;
            let shifts = self.regressor.shifts(channels.data, &self.regressor_inputs.in_crop);
            Some(Scored::new(self.window().object(pose, shifts), score))
        })
    }
}
