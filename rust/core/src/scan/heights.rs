//! The range of object heights to search.

use crate::boxes::Scored;
use crate::{Result, ensure};

/// A box this close to a caller's limit on height is brought to it; one further out is dropped.
const HEIGHT_TOLERANCE: f32 = 0.85;

/// A caller's limits on object height, in pixels, in place of the model's own.
#[derive(Clone, Copy, Default)]
pub struct Heights {
    pub min: Option<f32>,
    pub max: Option<f32>,
}

impl Heights {
    /// The heights to search, for a model whose `own` range can be extended down to `lowest`. If only one
    /// limit is given and it lies beyond that range, the other end moves too, so that the result is not
    /// empty.
    pub fn over(self, own: [f32; 2], lowest: f32) -> Result<[f32; 2]> {
        for (name, limit) in [("min_height", self.min), ("max_height", self.max)] {
            let limit = limit.unwrap_or(lowest);
            ensure!(
                limit >= lowest,
                "{name} must be at least {} px for this model, not {limit}",
                lowest.ceil()
            );
        }
        let [own_low, own_high] = own.map(|own| own.max(lowest));
        let low = self
            .min
            .unwrap_or(self.max.filter(|&max| max < own_low).map_or(own_low, |max| lowest.max(max / 2.0)));
        let high =
            self.max.unwrap_or(if self.min.is_none() || low < own_high { own_high } else { f32::INFINITY });
        ensure!(low.is_finite(), "min_height must be finite");
        ensure!(low <= high, "min_height ({low}) must not be above max_height ({high})");
        Ok([low, high])
    }

    /// The box within the limits, unless it is far outside them.
    pub fn admit(&self, found: Scored) -> Option<Scored> {
        let height = found.rect.height();
        let scale = height.max(self.min.unwrap_or(0.0)).min(self.max.unwrap_or(f32::INFINITY)) / height;
        let rect = if scale == 1.0 { found.rect } else { found.rect.scaled(scale) };
        (HEIGHT_TOLERANCE..=1.0 / HEIGHT_TOLERANCE).contains(&scale).then_some(Scored { rect, ..found })
    }
}
