//! The image that features read: bytes in row order, grey or interleaved BGR.

use std::borrow::Cow;

use super::Region;
use crate::{Result, ensure, with_simd};

#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    bytes: &'a [u8],
    width: usize,
    height: usize,
    channels: usize,
}

impl<'a> Pixels<'a> {
    pub fn new(bytes: &'a [u8], width: usize, height: usize, channels: usize) -> Result<Self> {
        ensure!(channels == 1 || channels == 3, "the image must have 1 or 3 channels, not {channels}");
        ensure!(
            !bytes.is_empty() && width.saturating_mul(height).saturating_mul(channels) == bytes.len(),
            "{} bytes do not make an image of {width}x{height}x{channels}",
            bytes.len()
        );
        Ok(Self { bytes, width, height, channels })
    }

    pub fn whole(&self) -> Region {
        Region::sized(self.width, self.height)
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The grey values of `region` and of `margin` pixels around it, with OpenCV's weights for colour.
    pub fn grey(&self, region: Region, margin: usize) -> Cow<'a, [u8]> {
        match self.channels {
            1 if margin == 0 && region == self.whole() => Cow::Borrowed(self.bytes),
            1 => Cow::Owned(self.channel(0, region, margin)),
            _ => Cow::Owned(self.plane(region, margin, |[b, g, r]: [u8; 3]| {
                ((3735 * u32::from(b) + 19235 * u32::from(g) + 9798 * u32::from(r) + (1 << 14)) >> 15) as u8
            })),
        }
    }

    /// Likewise for one channel of B, G and R, all of which a grey image has alike.
    pub fn channel(&self, channel: usize, region: Region, margin: usize) -> Vec<u8> {
        match self.channels {
            1 => self.plane(region, margin, |[grey]: [u8; 1]| grey),
            _ => self.plane(region, margin, |[b, g, r]: [u8; 3]| {
                ((u32::from(b) | u32::from(g) << 8 | u32::from(r) << 16) >> (8 * channel)) as u8
            }),
        }
    }

    fn plane<const C: usize>(&self, region: Region, margin: usize, value: impl Fn([u8; C]) -> u8) -> Vec<u8> {
        let (width, stride) = (region.width(), region.width() + 2 * margin);
        let mut plane = vec![0; stride * (region.height() + 2 * margin)];
        let pixels = self.bytes.as_chunks::<C>().0;
        let edges = (0..margin).chain(margin + width..stride);
        let edges: Vec<_> = edges.map(|x| (x, mirrored(region.x1 + x, margin, self.width))).collect();
        with_simd!(_ => for (y, row) in plane.chunks_exact_mut(stride).enumerate() {
            let source = &pixels[mirrored(region.y1 + y, margin, self.height) * self.width..][..self.width];
            for (slot, &pixel) in row[margin..].iter_mut().zip(&source[region.x1..region.x2]) {
                *slot = value(pixel);
            }
            for &(to, from) in &edges {
                row[to] = value(source[from]);
            }
        });
        plane
    }
}

/// Folds `position - margin` into `0..length`.
pub(super) fn mirrored(position: usize, margin: usize, length: usize) -> usize {
    let period = (2 * length - 2).max(1);
    let phase = position.abs_diff(margin) % period;
    phase.min(period - phase)
}
