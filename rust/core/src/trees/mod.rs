//! Boosted trees over byte planes: the forest, the search that grows it, and the stage that runs it.

mod forest;
mod refiner;
mod search;
mod stage;

pub use forest::{Columns, Forest, MAX_LEAF, Split, TREES_PER_CHECK};
pub use refiner::Refiner;
pub use search::{BLOCK_FEATURES, Pool};
pub use stage::{Sampler, TreeStage};
