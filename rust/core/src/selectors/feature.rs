//! One feature of a window: a region of a table, and for the tables of one channel, a shape.

use super::reader::{CELL, Light, Reader, Source, Sums};
use crate::features::Region;
use crate::features::haar::{self, Haar, Kind};
use crate::features::lanes::each;
use crate::{Error, Result, ensure};

/// A region's longest side in cells, which every family's sums can hold.
pub const MAX_SIDE: usize = 64;

#[derive(Clone, Copy)]
pub struct Feature {
    source: Source,
    /// In the pixels of a reader's first window.
    region: Region,
    /// Without one, a table of one channel gives the region's mean.
    haar: Option<Haar>,
}

impl Feature {
    /// From a source's number, a shape, and a region in cells. Shape 0 is the plain region, and the
    /// Haar kinds follow. A rotated kind slants like the region's diagonal.
    pub fn new(reader: &Reader, row: [i32; 6]) -> Result<Self> {
        let unknown = || Error::Invalid(format!("these selectors have no feature {row:?}"));
        let [source, shape, x1, y1, x2, y2] = row.map(|value| value as u32 as usize);
        let source = Source::NAMED.get(source).map(|named| named.1).filter(|&source| reader.has(source));
        let source = source.ok_or_else(unknown)?;
        let fits = |from: usize, to: usize, cells: usize| {
            to <= cells && (2..=MAX_SIDE).contains(&to.saturating_sub(from))
        };
        ensure!(
            fits(x1, x2, reader.window().columns()) && fits(y1, y2, reader.window().rows()),
            "the region of feature {row:?} must be 2 to {MAX_SIDE} cells a side, inside its window"
        );
        let origin = reader.first_window();
        let region =
            Region { x1: x1 * CELL, y1: y1 * CELL, x2: x2 * CELL, y2: y2 * CELL }.at(origin.x1, origin.y1);
        let kind = shape.checked_sub(1).map(|kind| Kind::NAMED.get(kind).ok_or_else(unknown)).transpose()?;
        let kind = kind.map(|named| named.1);
        let suits = match source {
            Source::Rotated => kind.is_some_and(Kind::is_rotated),
            Source::Luma | Source::Blue | Source::Red | Source::Foreground => {
                !kind.is_some_and(Kind::is_rotated)
            }
            _ => kind.is_none(),
        };
        if !suits {
            return Err(unknown());
        }
        let slant = region.width() as f64 / (region.width() + region.height()) as f64;
        Ok(Self { source, region, haar: kind.map(|kind| Haar::new(kind, region, slant)).transpose()? })
    }

    pub(super) fn source(&self) -> Source {
        self.source
    }

    pub(super) fn dimensions(&self, reader: &Reader) -> usize {
        let descriptors = reader.descriptors();
        match self.source {
            Source::Hog => descriptors.hog.dimensions(),
            Source::Lbp => descriptors.lbp.label_count() as usize,
            Source::Covariance => descriptors.covariance.dimensions(),
            _ => 1,
        }
    }

    /// Describes the window that is (x, y) pixels from the first. Only luma is normalised by its light.
    #[inline(always)]
    pub(super) fn read<const L: usize>(
        &self,
        reader: &Reader,
        sums: &impl Sums<L>,
        (x, y): (usize, usize),
        light: &Light<L>,
        out: &mut [[f32; L]],
    ) {
        let (descriptors, region) = (reader.descriptors(), self.region.at(x, y));
        match self.source {
            Source::Hog => descriptors.hog.read(sums.of(self.source), region, out),
            Source::Lbp => descriptors.lbp.read(sums.of_lbp(), region, out),
            Source::Covariance => descriptors.covariance.read(sums.of(self.source), region, out),
            source => {
                let is_luma = matches!(source, Source::Luma | Source::Rotated);
                let Light { mean, gain } =
                    if is_luma { *light } else { Light { mean: [0.0; L], gain: [1.0; L] } };
                out[0] = match &self.haar {
                    Some(haar) => haar.read(sums.of(source), x, y, gain),
                    None => {
                        let own = haar::mean(sums.of(source), region);
                        each(|l| (own[l] - mean[l]) * gain[l])
                    }
                };
            }
        }
    }
}
