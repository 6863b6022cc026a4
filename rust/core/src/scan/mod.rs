//! Running a boosted model. The first stage scans a plan and proposes boxes; each later stage thins the
//! boxes that it is given, and scores and refines them from an exact crop.

mod model;
mod plan;
mod trim;
mod window;

pub use model::{Heights, Member, Model, Plans, Stage};
pub use plan::{Tile, pyramid};
pub use trim::Places;
pub use window::{Pose, Window};

use crate::boxes::Scored;
use crate::frame::Frame;
use crate::{Result, threads};

/// What a learning method compiles to: the only place where methods differ.
pub trait Classifier: Send + Sync {
    fn window(&self) -> &Window;

    fn uses_chroma(&self) -> bool;

    /// Refuses a classifier that cannot be a first stage.
    fn check_can_scan(&self) -> Result<()>;

    /// The objects in a tile's windows.
    fn scan(&self, frame: &Frame, tile: &Tile) -> Vec<Scored>;

    /// The object in one window, unless the window is rejected.
    fn rescore(&self, frame: &Frame, pose: &Pose) -> Option<Scored>;
}

/// What a classifier finds in each tile of a plan, in the plan's order.
pub fn run_plan(classifier: &dyn Classifier, frame: &Frame, plan: &[Tile]) -> Result<Vec<Scored>> {
    Ok(threads::map(plan, |tile| classifier.scan(frame, tile))?.concat())
}
