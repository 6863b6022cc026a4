//! A boosted model. Its classes fall into groups of one rough shape. A group has one or more window shapes,
//! and each of those has a scale branch for each range of heights.

use super::classes::{Group, Riders, one_box_each};
use super::shared::scan_together;
use super::trim::{WindowBlocks, trim};
use super::{Heights, ScaleBranch, Tile, pyramid};
use crate::boxes::{Rect, Scored, Suppression};
use crate::channels::Family;
use crate::frame::Frame;
use crate::{Result, ensure};

const MAX_BRANCHES: usize = 64;
/// A proposal stage's boxes are coarse, so a known object moves only this share of the way to one.
const LOCATING_STEP: f32 = 0.7;

/// What is known of where a group's objects can be, and how large.
pub trait Geometry: Sync {
    fn allows(&self, rect: &Rect, group: usize) -> bool;

    /// The usual height, in pixels, of an object that stands where `rect` does.
    fn expected_height(&self, rect: &Rect, group: usize) -> Option<f32>;
}

/// The geometry of a photo: anything can be anywhere.
struct Unknown;

impl Geometry for Unknown {
    fn allows(&self, _: &Rect, _: usize) -> bool {
        true
    }

    fn expected_height(&self, _: &Rect, _: usize) -> Option<f32> {
        None
    }
}

/// The branches for one aspect ratio of one group's objects. They hand over by height, smallest first.
pub struct Shape {
    group: usize,
    branches: Vec<ScaleBranch>,
}

impl Shape {
    pub fn new(group: usize, branches: Vec<ScaleBranch>) -> Result<Self> {
        ensure!(!branches.is_empty(), "a shape needs a branch");
        ensure!(branches.is_sorted_by(|a, b| a.heights[1] <= b.heights[0]), "branches' heights must ascend");
        Ok(Self { group, branches })
    }

    fn heights(&self, scale: f32) -> [f32; 2] {
        [self.branches[0].heights[0] * scale, self.branches[self.branches.len() - 1].heights[1] * scale]
    }

    /// Whether it was trained on a fixed camera's foreground.
    fn knows_scene(&self) -> bool {
        self.branches[0].proposer().channels().is_some_and(|spec| spec.uses(Family::Foreground))
    }

    /// How many times wider or narrower than its window `rect` is.
    fn misfit(&self, rect: &Rect) -> f32 {
        let [width, height] = self.branches[0].window().object_size();
        let ratio = rect.width() * height / (rect.height() * width);
        ratio.max(1.0 / ratio)
    }
}

/// The tiles to scan, for each scale branch of each shape in turn.
pub type Plans = Vec<Vec<Tile>>;

pub struct Model {
    shapes: Vec<Shape>,
    groups: Vec<Group>,
    /// Within a group.
    suppression: Suppression,
    riders: Riders,
}

impl Model {
    pub fn new(
        shapes: Vec<Shape>,
        groups: Vec<Group>,
        suppression: Suppression,
        riders: Riders,
    ) -> Result<Self> {
        let model = Self { shapes, groups, suppression, riders };
        let branches = model.branches().count();
        ensure!((1..=MAX_BRANCHES).contains(&branches), "a model needs 1 to {MAX_BRANCHES} branches");
        ensure!(
            model.shapes.iter().all(|shape| shape.group < model.groups.len()),
            "a branch belongs to a missing group of classes"
        );
        Ok(model)
    }

    /// Each branch, with the index of its shape.
    fn branches(&self) -> impl Iterator<Item = (usize, &ScaleBranch)> {
        let shapes = self.shapes.iter().enumerate();
        shapes.flat_map(|(index, shape)| shape.branches.iter().map(move |branch| (index, branch)))
    }

    pub fn uses_chroma(&self) -> bool {
        self.branches().any(|(_, branch)| branch.uses_chroma()) || self.groups.iter().any(Group::uses_chroma)
    }

    fn own_range(&self, scale: f32) -> [f32; 2] {
        let ranges = self.shapes.iter().map(|shape| shape.heights(scale));
        ranges.fold([f32::INFINITY, 0.0], |all, own| [all[0].min(own[0]), all[1].max(own[1])])
    }

    /// The heights to search in frames `scale` times the size of the training frames.
    pub fn range(&self, limits: Heights, scale: f32) -> Result<[f32; 2]> {
        let lowest = self.shapes.iter().map(|shape| shape.branches[0].lowest()).fold(f32::INFINITY, f32::min);
        limits.over(self.own_range(scale), lowest)
    }

    /// The tiles that cover an image of `size`, with each height assigned to one branch of each shape. A shape
    /// keeps the ends of its own range that `limits` do not move.
    pub fn plans(&self, size: [usize; 2], limits: Heights, scale: f32) -> Result<Plans> {
        let (all, usual) = (self.range(limits, scale)?, self.own_range(scale));
        let mut plans = Vec::new();
        for shape in &self.shapes {
            let (own, lowest) = (shape.heights(scale), shape.branches[0].lowest());
            let low = lowest.max(if limits.min.is_some() || all[0] < usual[0] { all[0] } else { own[0] });
            let high = if limits.max.is_some() || all[1] > usual[1] { all[1] } else { own[1] };
            for (index, branch) in shape.branches.iter().enumerate() {
                let from = if index == 0 { low } else { low.max(branch.heights[0]) };
                let to = if index + 1 == shape.branches.len() { high } else { high.min(branch.heights[1]) };
                let has_heights = from < to || (from == to && low == high);
                plans.push(if has_heights {
                    pyramid(branch.window(), size, [from, to], branch.levels_per_octave)?
                } else {
                    Vec::new()
                });
            }
        }
        Ok(plans)
    }

    pub fn trimmed(&self, plans: &Plans, wanted: impl Fn(&WindowBlocks, usize) -> bool) -> Plans {
        let trimmed = |((shape, branch), plan): ((usize, &ScaleBranch), &Vec<Tile>)| {
            let mut kept = Vec::new();
            let wanted = |blocks: &WindowBlocks| wanted(blocks, self.shapes[shape].group);
            plan.iter().for_each(|tile| trim(tile, branch.window(), &wanted, &mut kept));
            kept
        };
        self.branches().zip(plans).map(trimmed).collect()
    }

    /// The plans without those of general shapes whose group also has one that was trained on the scene.
    pub fn without_fallbacks(&self, mut plans: Plans) -> Plans {
        for ((shape, _), plan) in self.branches().zip(&mut plans) {
            let own = &self.shapes[shape];
            if !own.knows_scene()
                && self.shapes.iter().any(|other| other.group == own.group && other.knows_scene())
            {
                plan.clear();
            }
        }
        plans
    }

    /// The index of the group that has this class.
    pub fn group_of(&self, class: u16) -> usize {
        self.groups.iter().position(|group| group.has(class)).unwrap_or(0)
    }

    /// Scans `plans`, also scores the boxes in `hints`, and returns the plausible detections, best first.
    pub fn run(
        &self,
        frame: &Frame,
        plans: &Plans,
        hints: &[Rect],
        limits: Heights,
        geometry: &impl Geometry,
    ) -> Result<Vec<Scored>> {
        let proposers: Vec<_> = self.branches().map(|(shape, branch)| (shape, branch.proposer())).collect();
        let mut scans = plans.iter().map(Vec::as_slice).zip(scan_together(frame, &proposers, plans)?);
        let mut boxes = vec![Vec::new(); self.groups.len()];
        for shape in &self.shapes {
            let is_plausible = |rect: &Rect| geometry.allows(rect, shape.group);
            for (index, (branch, scan)) in shape.branches.iter().zip(&mut scans).enumerate() {
                let is_own = |hint: &&Rect| self.branch_for(shape, hint) == Some(index) && is_plausible(hint);
                let hints: Vec<Rect> = hints.iter().filter(is_own).copied().collect();
                let found = branch.run(frame, scan, &hints, &self.suppression, &is_plausible)?;
                boxes[shape.group].extend(found.into_iter().filter_map(|found| limits.admit(found)));
            }
        }
        for (index, (group, boxes)) in self.groups.iter().zip(&mut boxes).enumerate() {
            let kept = self.suppression.apply(std::mem::take(boxes), usize::MAX);
            *boxes = group.named(frame, kept, |rect| geometry.expected_height(rect, index))?;
        }
        Ok(one_box_each(boxes, &self.riders))
    }

    /// A known object, moved from where it is `expected` by a proposal stage alone, unless that rejects it.
    pub fn locate(&self, frame: &Frame, expected: Scored) -> Option<Scored> {
        let group = self.group_of(expected.label.class);
        let mut shapes = self.shapes.iter().filter(|shape| shape.group == group);
        let branch =
            shapes.find_map(|shape| Some(&shape.branches[self.branch_for(shape, &expected.rect)?]))?;
        let found = branch.proposer().rescore(frame, &branch.window().fit(&expected.rect, false))?;
        let size = [expected.rect.width(), expected.rect.height()];
        let rect = expected.rect.toward(&Rect::around(found.rect.centre(), size), LOCATING_STEP);
        Some(Scored { rect, ..expected })
    }

    /// The branch of `shape` that should score `hint`, unless another shape of its group fits better.
    fn branch_for(&self, shape: &Shape, hint: &Rect) -> Option<usize> {
        let fits_better =
            |other: &Shape| other.group == shape.group && other.misfit(hint) < shape.misfit(hint);
        (!self.shapes.iter().any(fits_better))
            .then(|| shape.branches[1..].partition_point(|next| next.heights[0] <= hint.height()))
    }

    /// The objects anywhere in a frame, best first.
    pub fn detect(&self, frame: &Frame, limits: Heights) -> Result<Vec<Scored>> {
        self.run(frame, &self.plans(frame.size(), limits, 1.0)?, &[], limits, &Unknown)
    }
}
