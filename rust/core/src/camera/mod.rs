//! What a fixed camera adds to a model: where objects can be, what has changed, and what was just seen.

mod background;
mod region;
mod search;
mod tracks;
mod view;
mod watch;

pub use background::{Background, UNKNOWN};
pub use region::Region;
pub use tracks::{Memory, Tracks};
pub use view::{GroundPlane, View};
pub use watch::{Camera, Watch};
