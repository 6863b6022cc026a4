//! Scene geometry: the positions and heights at which one camera can see objects.
//!
//! An object's position is its feet: the middle of its box's bottom edge. Lengths are in pixels of the frames
//! that the geometry was fitted to.

use super::Region;
use crate::boxes::Rect;
use crate::scan::Geometry;
use crate::{Result, ensure};

/// Height in pixels as a linear function of the feet's position, which is exact for upright objects of
/// one size on flat ground, seen by a level camera, and close for a tilted one.
#[derive(Clone, Copy)]
pub struct GroundPlane {
    /// The factors of x, y and 1.
    coefficients: [f32; 3],
    /// The lowest and highest allowed ratio of an object's height to the expected height.
    band: [f32; 2],
    /// The expected heights between which the plane was fitted.
    seen: [f32; 2],
    /// The slope's relative error, which widens the band when extrapolating beyond `seen`.
    slope_error: f32,
}

/// Pixels by which an expected height may be off, which counts most where objects are far and small.
const FIT_ERROR: f32 = 3.0;
/// The assumed relative error of the heights at either end of the fitted range, which sets the slope's error.
const HEIGHT_ERROR: f32 = 0.1;

impl GroundPlane {
    pub fn new(coefficients: [f32; 3], band: [f32; 2], seen: Option<[f32; 2]>) -> Result<Self> {
        let seen = seen.unwrap_or([f32::MIN, f32::MAX]);
        ensure!(seen[0] <= seen[1], "a ground plane cannot have been fitted between {seen:?}");
        ensure!(coefficients.iter().all(|value| value.is_finite()), "a ground plane must be finite");
        ensure!(
            0.0 < band[0] && band[0] <= band[1] && band[1].is_finite(),
            "a ground plane's band cannot be {band:?}"
        );
        let slope_error = (HEIGHT_ERROR * (seen[0] + seen[1]) / 2.0 / (seen[1] - seen[0])).abs().min(0.5);
        Ok(Self { coefficients, band, seen, slope_error })
    }

    /// Whether `height` is plausible anywhere in `feet`, with the band narrowed by the factor `inset` at each
    /// end.
    #[inline]
    fn allows(&self, feet: &Rect, height: f32, inset: f32) -> bool {
        let [a, b, c] = self.coefficients;
        let middle = a * (feet.x1 + feet.x2) / 2.0 + b * (feet.y1 + feet.y2) / 2.0 + c;
        let spread = (a.abs() * feet.width() + b.abs() * feet.height()) / 2.0;
        let error = |expected: f32| {
            FIT_ERROR + self.slope_error * (expected - expected.clamp(self.seen[0], self.seen[1])).abs()
        };
        let (least, most) = (middle - spread, middle + spread);
        height >= self.band[0] * inset * (least - error(least))
            && height * inset <= self.band[1] * (most + error(most))
    }
}

#[derive(Clone)]
pub struct View {
    size: [f32; 2],
    /// One for each group of classes, or one for all.
    planes: Vec<Option<GroundPlane>>,
    region: Option<Region>,
}

/// Frames whose aspect ratios differ by less than this fraction are the same view, resized.
const SHAPE_TOLERANCE: f32 = 0.02;

/// A window finds objects this many times larger or smaller than its own.
const SCALE_TOLERANCE: f32 = 1.1;

impl View {
    /// The `region` spans a frame of `size`.
    pub fn new(size: [usize; 2], planes: Vec<Option<GroundPlane>>, region: Option<Region>) -> Result<Self> {
        ensure!(size[0] > 0 && size[1] > 0, "a camera's frames cannot be {}x{}", size[0], size[1]);
        Ok(Self { size: size.map(|side| side as f32), planes, region })
    }

    /// How many times larger frames of `size` are than those that the view was made from.
    pub fn scale_of(&self, size: [usize; 2]) -> Result<f32> {
        let [across, down] = [0, 1].map(|axis| size[axis] as f32 / self.size[axis]);
        ensure!(
            (across / down - 1.0).abs() <= SHAPE_TOLERANCE,
            "this model is for one camera's frames of {}x{}, and {}x{} is another shape",
            self.size[0],
            self.size[1],
            size[0],
            size[1]
        );
        Ok(down)
    }

    /// Whether windows for objects of `height`, with their feet in `feet`, can find a plausible object.
    /// `scale` is the frame's, from [`Self::scale_of`].
    pub fn is_worth_scanning(&self, feet: &Rect, height: f32, group: usize, scale: f32) -> bool {
        self.allows(feet, height, group, SCALE_TOLERANCE, scale)
    }

    fn plane(&self, group: usize) -> Option<&GroundPlane> {
        self.planes.get(group).or(self.planes.first())?.as_ref()
    }

    #[inline]
    fn allows(&self, feet: &Rect, height: f32, group: usize, inset: f32, scale: f32) -> bool {
        let feet = feet.corners().map(|edge| edge / scale).into();
        self.plane(group).is_none_or(|plane| plane.allows(&feet, height / scale, inset))
            && self.region.as_ref().is_none_or(|region| region.area(&feet) > 0.0)
    }

    /// Whether the box's feet are in the region, whatever its size.
    pub fn is_in_region(&self, rect: &Rect, scale: f32) -> bool {
        let (x, y) = (rect.centre()[0] / scale, rect.y2 / scale);
        self.region.as_ref().is_none_or(|region| region.area(&[x, y, x, y].into()) > 0.0)
    }

    /// The geometry of frames whose [`Self::scale_of`] is `scale`.
    pub fn at(&self, scale: f32) -> impl Geometry {
        ScaledView { view: self, scale }
    }
}

struct ScaledView<'a> {
    view: &'a View,
    scale: f32,
}

impl Geometry for ScaledView<'_> {
    fn allows(&self, rect: &Rect, group: usize) -> bool {
        let [x, _] = rect.centre();
        self.view.allows(&[x, rect.y2, x, rect.y2].into(), rect.height(), group, 1.0, self.scale)
    }

    /// None for a box that reaches the frame's top or bottom, which may hide part of its height.
    fn expected_height(&self, rect: &Rect, group: usize) -> Option<f32> {
        let [a, b, c] = self.view.plane(group)?.coefficients;
        let height = a * rect.centre()[0] + b * rect.y2 + c * self.scale;
        let is_whole = rect.y1 > 0.0 && rect.y2 < self.view.size[1] * self.scale;
        (is_whole && height > FIT_ERROR * self.scale).then_some(height)
    }
}
