//! Boosted trees over byte planes: the forest, the search that grows it, and the stage that runs it.

mod columns;
mod forest;
mod refiner;
mod search;
mod stage;
mod sweep;

pub use columns::Columns;
pub use forest::{Forest, MAX_LEAF, Split, TREES_PER_CHECK};
pub use refiner::Refiner;
pub use search::{BLOCK_FEATURES, Pool};
pub use stage::{Sampler, TALL_OBJECT, TreeStage};
pub use sweep::SCAN_DEPTH;
