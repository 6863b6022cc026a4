//! A Kalman filter of a box: constant velocity for its centre, and a random walk for its size.
//!
//! Positions are in pixels and times in seconds. The centre's variances are in units of the box's area, so
//! the noise scales with the object. The process noise is white-noise acceleration, and grows with the speed:
//! what stands still stays put, and perspective makes fast things speed up and grow.

use super::Detection;
use crate::boxes::Rect;

/// The standard deviation of a detected centre, in units of √area, at a confidence of 1 and of 0.
const SURE_NOISE: f64 = 0.06;
const UNSURE_NOISE: f64 = 0.1;
/// That of a detected height's logarithm, as a multiple of the centre's.
const HEIGHT_NOISE: f64 = 1.3;
/// That of the change in velocity over a second: at rest, and as a share of the velocity.
const PROCESS_NOISE: f64 = 0.2;
const SPEED_NOISE: f64 = 0.35;
/// And as a share of the velocity's square, with which perspective's acceleration grows. It is negligible for
/// a walker, and keeps hold of a near car at 8 frames a second.
const PERSPECTIVE_NOISE: f64 = 0.15;
/// That of the change in the height's logarithm over a second, at rest.
const GROWTH_NOISE: f64 = 0.1;
/// That of a new track's velocity, at a confidence of 1 and of 0. Stray weak boxes are common, and would be
/// strung into fast objects.
const SURE_SPEED: f64 = 5.0;
const UNSURE_SPEED: f64 = 1.0;

/// The centre's motion along x or y.
#[derive(Clone, Copy)]
struct Axis {
    position: f64,
    velocity: f64,
    /// The position's variance, its covariance with the velocity, and the velocity's variance.
    covariance: [f64; 3],
}

impl Axis {
    fn predict(&mut self, seconds: f64, area: f64) {
        let squared = self.velocity.powi(2) / area;
        let rate =
            PROCESS_NOISE.powi(2) + SPEED_NOISE.powi(2) * squared + (PERSPECTIVE_NOISE * squared).powi(2);
        let ([pp, pv, vv], noise) = (self.covariance, rate * seconds);
        self.position += seconds * self.velocity;
        self.covariance = [
            pp + seconds * (2.0 * pv + seconds * (vv + noise / 3.0)),
            pv + seconds * (vv + noise / 2.0),
            vv + noise,
        ];
    }

    fn update(&mut self, position: f64, variance: f64) {
        let ([pp, pv, vv], error) = (self.covariance, position - self.position);
        let (gain_p, gain_v) = (pp / (pp + variance), pv / (pp + variance));
        self.position += gain_p * error;
        self.velocity += gain_v * error;
        self.covariance = [pp * (1.0 - gain_p), pv * (1.0 - gain_p), vv - pv * gain_v];
    }
}

pub struct Measurement {
    centre: [f64; 2],
    size: [f64; 2],
    /// Of the centre, and of the height's logarithm.
    variance: f64,
    height_variance: f64,
    confidence: f64,
}

impl From<&Detection> for Measurement {
    fn from(detection: &Detection) -> Self {
        let [x1, y1, x2, y2] = detection.rect.corners().map(f64::from);
        let confidence = f64::from(detection.confidence);
        let noise = UNSURE_NOISE + confidence * (SURE_NOISE - UNSURE_NOISE);
        Self {
            centre: [(x1 + x2) / 2.0, (y1 + y2) / 2.0],
            size: [x2 - x1, y2 - y1],
            variance: noise.powi(2),
            height_variance: (HEIGHT_NOISE * noise).powi(2),
            confidence,
        }
    }
}

pub struct KalmanFilter {
    axes: [Axis; 2],
    size: [f64; 2],
    height_variance: f64,
}

impl KalmanFilter {
    pub fn new(first: &Measurement) -> Self {
        let speed = UNSURE_SPEED + first.confidence * (SURE_SPEED - UNSURE_SPEED);
        let axis =
            |position| Axis { position, velocity: 0.0, covariance: [first.variance, 0.0, speed.powi(2)] };
        Self { axes: first.centre.map(axis), size: first.size, height_variance: first.height_variance }
    }

    pub fn rect(&self) -> Rect {
        Rect::around(self.axes.map(|axis| axis.position as f32), self.size.map(|side| side as f32))
    }

    /// In pixels a second.
    pub fn velocity(&self) -> [f32; 2] {
        self.axes.map(|axis| axis.velocity as f32)
    }

    /// The standard deviation of the centre along the less certain axis, in units of √area.
    pub fn spread(&self) -> f64 {
        self.axes[0].covariance[0].max(self.axes[1].covariance[0]).sqrt()
    }

    pub fn predict(&mut self, seconds: f64) {
        let area = self.area();
        let [across, down] = self.axes.map(|axis| axis.velocity.powi(2) / area + axis.covariance[2]);
        self.height_variance += seconds * GROWTH_NOISE.powi(2) * (1.0 + across + down);
        self.axes.iter_mut().for_each(|axis| axis.predict(seconds, area));
    }

    /// Twice the negative log-likelihood of the box's centre and height, up to a constant: the squared
    /// Mahalanobis distance, plus log det S, which penalises uncertain tracks. `None` beyond the `gate` on
    /// that distance.
    pub fn cost(&self, seen: &Measurement, gate: f64) -> Option<f64> {
        let variances = self.axes.map(|axis| axis.covariance[0] + seen.variance);
        let [across, down] =
            [0, 1].map(|at| (seen.centre[at] - self.axes[at].position).powi(2) / variances[at]);
        let distance = Some((across + down) / self.area()).filter(|&distance| distance < gate)?;
        let height_variance = self.height_variance + seen.height_variance;
        let distance = distance + (seen.size[1] / self.size[1]).ln().powi(2) / height_variance;
        (distance < gate).then(|| distance + (variances[0] * variances[1] * height_variance).ln())
    }

    pub fn update(&mut self, seen: &Measurement) {
        let gain = self.height_variance / (self.height_variance + seen.height_variance);
        self.height_variance *= 1.0 - gain;
        for at in 0..2 {
            self.axes[at].update(seen.centre[at], seen.variance);
            self.size[at] += gain * (seen.size[at] - self.size[at]);
        }
    }

    fn area(&self) -> f64 {
        self.size[0] * self.size[1]
    }
}
