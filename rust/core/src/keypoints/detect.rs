//! Harris corners (Harris and Stephens, 1988), extrema of the difference of Gaussians (Lowe, 2004), and
//! Harris-Laplace and Hessian-Laplace points (Mikolajczyk and Schmid, 2004).
//!
//! Each response is normalised for scale and taken to the root that makes it proportional to contrast.

use std::str::FromStr;

use super::plane::gaussian;
use super::scale_space::{LEVELS_PER_OCTAVE, next_level, sigma_of};
use super::{Plane, ScaleSpace};
use crate::{Error, Result, ensure, with_simd};

const HARRIS_K: f32 = 0.04;
/// An extremum of the difference of Gaussians whose curvatures differ more than this lies on an edge.
const MAX_CURVATURE_RATIO: f32 = 10.0;
/// Responses are not defined on the outermost pixels, so maxima are sought inside their neighbours.
const BORDER: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detector {
    /// Selects no scale: it gives the corners of every level that is searched.
    Harris,
    DifferenceOfGaussians,
    HarrisLaplace,
    HessianLaplace,
}

impl FromStr for Detector {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "harris" => Ok(Self::Harris),
            "dog" => Ok(Self::DifferenceOfGaussians),
            "harris-laplace" => Ok(Self::HarrisLaplace),
            "hessian-laplace" => Ok(Self::HessianLaplace),
            _ => Err(Error::Invalid(format!("there is no interest point detector {name:?}"))),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Keypoint {
    pub x: f32,
    pub y: f32,
    pub sigma: f32,
    pub response: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Search {
    detector: Detector,
    threshold: f32,
    /// The Laplacian, or the difference of Gaussians, may be this share lower than at a neighbouring scale,
    /// and still count as a maximum.
    tolerance: f32,
}

impl Search {
    pub fn new(detector: Detector, threshold: f32, tolerance: f32) -> Result<Self> {
        ensure!((0.01..=255.0).contains(&threshold), "the threshold must be 0.01 to 255, not {threshold}");
        ensure!((0.0..=1.0).contains(&tolerance), "the tolerance must be 0 to 1, not {tolerance}");
        Ok(Self { detector, threshold, tolerance })
    }
}

/// The points of the levels whose scales lie in `sigmas`, to the nearest level, strongest first.
pub fn find(space: &ScaleSpace, search: Search, sigmas: [f32; 2]) -> Result<Vec<Keypoint>> {
    ensure!(sigmas[0] > 0.0 && sigmas[0] <= sigmas[1], "the scales must ascend from above 0, not {sigmas:?}");
    let mut points = Vec::new();
    for (octave, levels) in space.octaves.iter().enumerate() {
        let unit = (1u32 << octave) as f32;
        let wanted = (1..=LEVELS_PER_OCTAVE).filter(|&level| {
            unit * sigma_of(level as f32 + 0.5) > sigmas[0]
                && unit * sigma_of(level as f32 - 0.5) <= sigmas[1]
        });
        let mut differences = Vec::new();
        for level in wanted {
            let found = if search.detector == Detector::DifferenceOfGaussians {
                if differences.is_empty() {
                    differences = differences_of(levels)?;
                }
                extrema(&differences[level - 1..][..3], level, search)
            } else {
                maxima(levels, level, search)?
            };
            let in_image = |p: Keypoint| Keypoint {
                x: p.x * unit + 0.5,
                y: p.y * unit + 0.5,
                sigma: p.sigma * unit,
                ..p
            };
            points.extend(found.into_iter().map(in_image));
        }
    }
    points.sort_by(|a, b| b.response.total_cmp(&a.response));
    Ok(points)
}

/// Harris corners at one scale, from no more of the scale space than they need.
pub fn corners(image: Plane, threshold: f32, sigma: f32) -> Result<Vec<Keypoint>> {
    find(&ScaleSpace::below(image, sigma)?, Search::new(Detector::Harris, threshold, 0.0)?, [sigma; 2])
}

/// The 3x3 pixels around one, row by row.
#[derive(Clone, Copy)]
struct Around([f32; 9]);

impl Around {
    #[inline(always)]
    fn of(plane: &Plane, x: usize, y: usize) -> Self {
        let [a, b, c] =
            [&plane.row(y - 1)[x - 1..x + 2], &plane.row(y)[x - 1..x + 2], &plane.row(y + 1)[x - 1..x + 2]];
        Self([a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2]])
    }

    #[inline(always)]
    fn times(mut self, factor: f32) -> Self {
        self.0.iter_mut().for_each(|value| *value *= factor);
        self
    }

    #[inline(always)]
    fn slope_product<const FIRST: usize, const SECOND: usize>(self) -> f32 {
        let gradient = [0.5 * (self.0[5] - self.0[3]), 0.5 * (self.0[7] - self.0[1])];
        gradient[FIRST] * gradient[SECOND]
    }

    /// The trace and the determinant of the Hessian.
    #[inline(always)]
    fn curvature(self) -> (f32, f32) {
        let v = self.0;
        let (xx, yy) = (v[3] + v[5] - 2.0 * v[4], v[1] + v[7] - 2.0 * v[4]);
        let xy = 0.25 * ((v[0] + v[8]) - (v[2] + v[6]));
        (xx + yy, xx * yy - xy * xy)
    }

    /// Whether the centre is above `cutoff` and its neighbours. Of equal pixels, the first is the peak.
    #[inline(always)]
    fn is_peak(self, cutoff: f32) -> bool {
        // Unlike `f32::max`, this is one instruction.
        let (v, larger) = (self.0, |a: f32, b: f32| if a > b { a } else { b });
        let earlier = larger(larger(larger(v[0], v[1]), larger(v[2], v[3])), cutoff);
        (v[4] > earlier) & (v[4] >= larger(larger(v[5], v[6]), larger(v[7], v[8])))
    }

    fn point(self, x: usize, y: usize, level: f32, response: f32) -> Keypoint {
        let v = self.0;
        let (x, y) = (x as f32 + vertex([v[3], v[4], v[5]]), y as f32 + vertex([v[1], v[4], v[7]]));
        Keypoint { x, y, sigma: sigma_of(level), response }
    }
}

/// Where the parabola through three values peaks, within half a step of the middle one.
fn vertex([before, at, after]: [f32; 3]) -> f32 {
    let bend = 2.0 * at - before - after;
    if bend > 0.0 { (0.5 * (after - before) / bend).clamp(-0.5, 0.5) } else { 0.0 }
}

/// `value` of the pixels around each inner one of row `y`, which must be an inner row.
#[inline(always)]
fn map_row<T>(plane: &Plane, y: usize, target: &mut [T], value: impl Fn(Around) -> T) {
    let inner = plane.width - 2;
    let shifted = |y: usize| [0, 1, 2].map(|x| &plane.row(y)[x..][..inner]);
    let ([a, b, c], [d, e, f], [g, h, i]) = (shifted(y - 1), shifted(y), shifted(y + 1));
    let target = &mut target[1..][..inner];
    for x in 0..inner {
        target[x] = value(Around([a[x], b[x], c[x], d[x], e[x], f[x], g[x], h[x], i[x]]));
    }
}

/// `value` of the pixels around each inner one, and 0 on the border.
fn map_plane(plane: &Plane, value: impl Fn(Around) -> f32 + Sync + Copy) -> Result<Plane> {
    plane.in_bands(|top, rows| {
        for (y, row) in (top..).zip(rows.chunks_exact_mut(plane.width)) {
            if (1..plane.height - 1).contains(&y) {
                with_simd!(_ => map_row(plane, y, row, value));
            }
        }
    })
}

fn pixels_where(plane: &Plane, test: impl Fn(Around) -> bool + Copy) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    let mut passed = vec![0u8; plane.width.next_multiple_of(8)];
    for y in BORDER..plane.height - BORDER {
        with_simd!(_ => map_row(plane, y, &mut passed, #[inline(always)] |around| u8::from(test(around))));
        for (block, flags) in
            passed.as_chunks::<8>().0.iter().enumerate().filter(|(_, flags)| **flags != [0; 8])
        {
            let columns = (8 * block..).zip(flags).filter(|&(x, &flag)| flag != 0 && x >= BORDER);
            found.extend(columns.filter(|&(x, _)| x < plane.width - BORDER).map(|(x, _)| (x, y)));
        }
    }
    found
}

/// Derivatives come from the level below, and their products are averaged at the scale of `level`.
fn cornerness(levels: &[Plane], level: usize) -> Result<Plane> {
    let (source, taps) = (&levels[level - 1], gaussian(sigma_of(level as f32)));
    let (width, radius) = (source.width, taps.len() - 1);
    // A band at a time, so that the products stay in the cache.
    source.in_bands(|top, xx| {
        let rows = top.saturating_sub(radius)..(top + xx.len() / width + radius).min(source.height);
        let blank = |height: usize| {
            let mut plane = Plane::empty(width, height);
            plane.data.resize(width * height, 0.0);
            plane
        };
        let (mut products, mut yy, mut xy) =
            (blank(rows.len()), blank(xx.len() / width), blank(xx.len() / width));
        with_simd!(simd => {
            for (pair, blurred) in [&mut *xx, &mut yy.data, &mut xy.data].into_iter().enumerate() {
                for (y, row) in rows.clone().zip(products.data.chunks_exact_mut(width)) {
                    match pair {
                        _ if y == 0 || y == source.height - 1 => {}
                        0 => map_row(source, y, row, Around::slope_product::<0, 0>),
                        1 => map_row(source, y, row, Around::slope_product::<1, 1>),
                        _ => map_row(source, y, row, Around::slope_product::<0, 1>),
                    }
                }
                products.blur_band(simd, &taps, top - rows.start, blurred);
            }
            for ((xx, yy), xy) in xx.iter_mut().zip(&yy.data).zip(&xy.data) {
                *xx = *xx * yy - xy * xy - HARRIS_K * (*xx + yy) * (*xx + yy);
            }
        });
    })
}

fn maxima(levels: &[Plane], level: usize, search: Search) -> Result<Vec<Keypoint>> {
    let (measure, gain, power) = if search.detector == Detector::HessianLaplace {
        (map_plane(&levels[level], |around| around.curvature().1)?, sigma_of(level as f32).powi(2), 2)
    } else {
        (cornerness(levels, level)?, sigma_of(level as f32 - 1.0), 4)
    };
    let cutoff = (search.threshold / gain).powi(power);
    let norms = [-1.0, 0.0, 1.0].map(|step| sigma_of(level as f32 + step).powi(2));
    let point = |(x, y)| {
        let mut shift = 0.0;
        if search.detector != Detector::Harris {
            let laplacians =
                [0, 1, 2].map(|i| norms[i] * Around::of(&levels[level + i - 1], x, y).curvature().0.abs());
            if laplacians[1] < (1.0 - search.tolerance) * laplacians[0].max(laplacians[2]) {
                return None;
            }
            shift = vertex(laplacians);
        }
        let around = Around::of(&measure, x, y);
        Some(around.point(x, y, level as f32 + shift, gain * around.0[4].powf(1.0 / power as f32)))
    };
    Ok(pixels_where(&measure, |around| around.is_peak(cutoff)).into_iter().filter_map(point).collect())
}

fn differences_of(levels: &[Plane]) -> Result<Vec<Plane>> {
    let extra = next_level(levels)?;
    let difference = |(lower, upper): (&Plane, &Plane)| {
        let mut plane = Plane::empty(lower.width, lower.height);
        plane.data.extend(upper.data.iter().zip(&lower.data).map(|(upper, lower)| upper - lower));
        plane
    };
    Ok(levels.iter().zip(levels[1..].iter().chain([&extra])).map(difference).collect())
}

/// The extrema of the middle of three differences, which lies between `level` and the next.
fn extrema(differences: &[Plane], level: usize, search: Search) -> Vec<Keypoint> {
    // A difference is ln(k) times the normalised Laplacian, which at a round blob is twice Hessian's
    // response.
    let gain = 0.5 * LEVELS_PER_OCTAVE as f32 / std::f32::consts::LN_2;
    let cutoff = search.threshold / gain;
    let point = |(x, y): (usize, usize)| {
        let sign = differences[1].row(y)[x].signum();
        let around = |index: usize| Around::of(&differences[index], x, y).times(sign);
        let (below, at, above) = (around(0), around(1), around(2));
        let (trace, determinant) = at.curvature();
        let is_round =
            trace * trace * MAX_CURVATURE_RATIO < (MAX_CURVATURE_RATIO + 1.0).powi(2) * determinant;
        let shift = vertex([below.0[4], at.0[4], above.0[4]]);
        let peaks = below.0.iter().chain(&above.0).all(|&other| (1.0 - search.tolerance) * other < at.0[4]);
        (is_round && peaks).then(|| at.point(x, y, level as f32 + 0.5 + shift, gain * at.0[4]))
    };
    let is_extreme = |around: Around| around.is_peak(cutoff) | around.times(-1.0).is_peak(cutoff);
    pixels_where(&differences[1], is_extreme).into_iter().filter_map(point).collect()
}
