//! A Kalman filter of one box at a steady velocity. Its variances are in units of the box's area.

use crate::boxes::Rect;

/// Standard deviations, in sizes (the root of the area): of a detected centre, of the change in velocity
/// over a second, and of a new object's velocity.
const JITTER: f64 = 0.1;
const SWERVE: f64 = 0.6;
const FIRST_SPEED: f64 = 4.0;
/// That of a detected height, as a share of it.
const HEIGHT_JITTER: f64 = 0.15;
/// The least share of a box's size that goes into the track's.
const SIZE_GAIN: f64 = 0.3;

pub struct Motion {
    centre: [f64; 2],
    velocity: [f64; 2],
    pub size: [f64; 2],
    /// Those of the last box, unfiltered.
    pub detected_feet: [f64; 2],
    /// Of the place, of place with velocity, and of the velocity. Both axes have the same.
    covariance: [f64; 3],
}

fn centre_and_size(rect: &Rect) -> ([f64; 2], [f64; 2]) {
    let [x1, y1, x2, y2] = rect.corners().map(f64::from);
    ([(x1 + x2) / 2.0, (y1 + y2) / 2.0], [x2 - x1, y2 - y1])
}

fn feet_of([x, y]: [f64; 2], [_, height]: [f64; 2]) -> [f64; 2] {
    [x, y + height / 2.0]
}

impl Motion {
    pub fn new(rect: &Rect) -> Self {
        let (centre, size) = centre_and_size(rect);
        Self {
            centre,
            velocity: [0.0; 2],
            size,
            detected_feet: feet_of(centre, size),
            covariance: [JITTER * JITTER, 0.0, FIRST_SPEED * FIRST_SPEED],
        }
    }

    pub fn rect(&self) -> Rect {
        Rect::around(self.centre.map(|value| value as f32), self.size.map(|value| value as f32))
    }

    pub fn feet(&self) -> [f64; 2] {
        feet_of(self.centre, self.size)
    }

    pub fn advance(&mut self, seconds: f64) {
        self.centre = [0, 1].map(|axis| self.centre[axis] + seconds * self.velocity[axis]);
        let ([place, both, speed], noise) = (self.covariance, SWERVE * SWERVE * seconds);
        self.covariance = [
            place + seconds * (2.0 * both + seconds * (speed + noise / 3.0)),
            both + seconds * (speed + noise / 2.0),
            speed + noise,
        ];
    }

    /// The squared distance of `rect` from the forecast, in standard deviations.
    pub fn surprise(&self, rect: &Rect) -> f64 {
        let (centre, [_, height]) = centre_and_size(rect);
        let [across, down] = [0, 1].map(|axis| centre[axis] - self.centre[axis]);
        let growth = 2.0 * (height - self.size[1]) / (height + self.size[1]) / HEIGHT_JITTER;
        (across * across + down * down) / (self.size[0] * self.size[1] * self.spread()) + growth * growth
    }

    /// With the surprise, this is twice the negative log-likelihood: a track that could be anywhere loses to
    /// one that foresaw the box.
    pub fn vagueness(&self) -> f64 {
        2.0 * self.spread().ln()
    }

    pub fn correct(&mut self, rect: &Rect) {
        let ((centre, size), [place, both, speed]) = (centre_and_size(rect), self.covariance);
        let (place_gain, speed_gain) = (place / self.spread(), both / self.spread());
        self.detected_feet = feet_of(centre, size);
        for axis in 0..2 {
            let error = centre[axis] - self.centre[axis];
            self.centre[axis] += place_gain * error;
            self.velocity[axis] += speed_gain * error;
            self.size[axis] += place_gain.max(SIZE_GAIN) * (size[axis] - self.size[axis]);
        }
        self.covariance = [place * (1.0 - place_gain), both * (1.0 - place_gain), speed - both * speed_gain];
    }

    fn spread(&self) -> f64 {
        self.covariance[0] + JITTER * JITTER
    }
}
