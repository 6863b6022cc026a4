//! Rectangles of whole pixels, in pixel-edge coordinates: `x1..x2` by `y1..y2`.

use std::fmt;

use crate::{Result, ensure, threads};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub x1: usize,
    pub y1: usize,
    pub x2: usize,
    pub y2: usize,
}

impl Region {
    #[inline]
    pub fn sized(width: usize, height: usize) -> Self {
        Self { x1: 0, y1: 0, x2: width, y2: height }
    }

    #[inline]
    pub fn width(self) -> usize {
        self.x2 - self.x1
    }

    #[inline]
    pub fn height(self) -> usize {
        self.y2 - self.y1
    }

    #[inline]
    pub fn area(self) -> usize {
        self.width() * self.height()
    }

    /// Where a window's region lies in the image when the window is at (x, y).
    #[inline]
    pub fn at(self, x: usize, y: usize) -> Self {
        Self { x1: self.x1 + x, y1: self.y1 + y, x2: self.x2 + x, y2: self.y2 + y }
    }

    /// The same pixels, counted from the corner of `outer`.
    #[inline]
    pub fn within(self, outer: Self) -> Self {
        Self::sized(self.width(), self.height()).at(self.x1 - outer.x1, self.y1 - outer.y1)
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        let (x1, y1) = (self.x1.min(other.x1), self.y1.min(other.y1));
        Self { x1, y1, x2: self.x2.max(other.x2), y2: self.y2.max(other.y2) }
    }

    /// Refuses a region smaller than `what` needs.
    #[inline(always)]
    pub fn require(self, what: &str, width: usize, height: usize) -> Result<()> {
        let (given_width, given_height) = (self.x2.saturating_sub(self.x1), self.y2.saturating_sub(self.y1));
        ensure!(
            given_width >= width && given_height >= height,
            "region {self} is {given_width}x{given_height}, but {what} needs at least {width}x{height}"
        );
        Ok(())
    }
}

impl fmt::Display for Region {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}", [self.x1, self.y1, self.x2, self.y2])
    }
}

/// A caller's regions, known to be inside their image and not empty.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    corners: &'a [[i64; 4]],
    bounds: Region,
}

impl<'a> Batch<'a> {
    /// `image` is the whole image's rectangle.
    pub fn new(image: Region, corners: &'a [[i64; 4]]) -> Result<Self> {
        let (width, height) = (image.x2 as i64, image.y2 as i64);
        let bounds = threads::map(corners.chunks(1 << 15), |corners| -> Result<Region> {
            let mut bounds = region(&corners[0]);
            for given in corners {
                let [x1, y1, x2, y2] = *given;
                ensure!(x1 < x2 && y1 < y2, "region {given:?} is empty: it needs x1 < x2 and y1 < y2");
                ensure!(
                    x1 >= 0 && y1 >= 0 && x2 <= width && y2 <= height,
                    "region {given:?} reaches outside the {width}x{height} image"
                );
                bounds = bounds.union(region(given));
            }
            Ok(bounds)
        })?;
        let bounds = bounds.into_iter().collect::<Result<Vec<_>>>()?.into_iter().reduce(Region::union);
        Ok(Self { corners, bounds: bounds.unwrap_or(Region::sized(1, 1)) })
    }

    pub(super) fn trusted(corners: &'a [[i64; 4]]) -> Self {
        Self { corners, bounds: corners.iter().map(region).reduce(Region::union).unwrap_or_default() }
    }

    pub(super) fn corners(&self, index: usize) -> [i64; 4] {
        self.corners[index]
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.corners.len()
    }

    /// A rectangle that holds every region. Tables need cover no more.
    #[inline]
    pub fn bounds(&self) -> Region {
        self.bounds
    }

    #[inline]
    pub fn get(&self, index: usize) -> Region {
        region(&self.corners[index])
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Region> + use<'a> {
        self.corners.iter().map(region)
    }

    /// Runs `work` in parallel on runs of `per_job` regions, each with its share of `out`, which holds `len`
    /// values a region.
    pub(super) fn fill<T: Send>(
        &self,
        out: &mut [T],
        len: usize,
        per_job: usize,
        work: impl Fn(Self, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        ensure!(out.len() == self.count() * len, "the output must hold {len} values for each region");
        let jobs = self.corners.chunks(per_job).zip(out.chunks_mut(per_job * len));
        let run = |(corners, out)| work(Self { corners, ..*self }, out);
        threads::map(jobs, run)?.into_iter().collect()
    }
}

#[inline]
fn region(&[x1, y1, x2, y2]: &[i64; 4]) -> Region {
    Region { x1: x1 as usize, y1: y1 as usize, x2: x2 as usize, y2: y2 as usize }
}
