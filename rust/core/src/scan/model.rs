//! A boosted model: members that each cover a range of heights, and a rule to merge what they find.

use std::sync::Arc;

use super::trim::{Places, trim};
use super::{Classifier, Tile, Window, pyramid, run_plan};
use crate::boxes::{Rect, Scored, Suppression};
use crate::frame::Frame;
use crate::{Result, ensure, threads};

const MAX_STAGES: usize = 8;
const MAX_MEMBERS: usize = 8;
/// Objects are enlarged at most until a cell is this many image pixels.
const SMALLEST_CELL: f32 = 0.5;
/// A box this close to a caller's limit on height is brought to it; one further out is dropped.
const HEIGHT_TOLERANCE: f32 = 0.85;
/// So that no image can make the later stages slow: one proposal for this many windows, beyond a few.
const WINDOWS_PER_PROPOSAL: usize = 256;
const FEW_PROPOSALS: usize = 64;

/// A classifier, and how its answer joins that of the stages before it.
#[derive(Clone)]
pub struct Stage {
    classifier: Arc<dyn Classifier>,
    /// The new score is `carry` times the old one, plus the stage's own: `gain` times the classifier's,
    /// plus `bias`, held within `reach` of 0.
    gain: f32,
    carry: f32,
    bias: f32,
    reach: f32,
    /// Whether crops are mirrored, which makes a second opinion of an earlier stage's classifier.
    mirrored: bool,
    /// Applied to the stage's boxes.
    thinning: Suppression,
    shortcut: Option<Shortcut>,
}

/// A second opinion is not worth its time on a box whose score is outside `unsure`. Such a box is kept as it
/// is, and its score is multiplied by `carry` in place of the stage's.
#[derive(Clone, Copy)]
struct Shortcut {
    unsure: [f32; 2],
    carry: f32,
}

impl Stage {
    pub fn new(
        classifier: Arc<dyn Classifier>,
        blend: [f32; 3],
        reach: Option<f32>,
        mirrored: bool,
        thinning: Suppression,
    ) -> Result<Self> {
        ensure!(
            blend.iter().all(|value| value.abs() <= 1e3),
            "a stage's gain, carry or bias is out of range"
        );
        let ([gain, carry, bias], reach) = (blend, reach.unwrap_or(f32::MAX));
        ensure!(reach >= 0.0, "a stage's reach must be 0 or more, not {reach}");
        Ok(Self { classifier, gain, carry, bias, reach, mirrored, thinning, shortcut: None })
    }

    pub fn only_when_unsure(self, unsure: [f32; 2], carry: f32) -> Result<Self> {
        ensure!(unsure[0] <= unsure[1] && carry.abs() <= 1e3, "a stage's shortcut is out of range");
        Ok(Self { shortcut: Some(Shortcut { unsure, carry }), ..self })
    }

    fn judge(&self, frame: &Frame, before: &Scored) -> Option<Scored> {
        if let Some(Shortcut { unsure: [low, high], carry }) = self.shortcut
            && !(low..=high).contains(&before.score)
        {
            return Some(Scored { score: carry * before.score + self.bias, ..*before });
        }
        let pose = self.classifier.window().fit(&before.rect, self.mirrored);
        Some(self.blended(self.classifier.rescore(frame, &pose)?, before.score))
    }

    fn blended(&self, found: Scored, before: f32) -> Scored {
        let own = (self.gain * found.score + self.bias).clamp(-self.reach, self.reach);
        Scored { score: self.carry * before + own, ..found }
    }
}

#[derive(Clone)]
pub struct Member {
    stages: Vec<Stage>,
    heights: [f32; 2],
    levels_per_octave: u32,
    /// A proposal is not judged if a rival, which would suppress it, scans this much better.
    lead: Option<f32>,
    /// What a box's score gains for each doubling of the lowest height.
    size_bias: f32,
}

impl Member {
    pub fn new(
        stages: Vec<Stage>,
        heights: [f32; 2],
        levels_per_octave: u32,
        lead: Option<f32>,
        size_bias: f32,
    ) -> Result<Self> {
        ensure!(size_bias.abs() <= 1e3, "a member's size bias is out of range");
        ensure!(lead.is_none_or(|lead| lead >= 0.0), "a member's lead must be 0 or more");
        ensure!((1..=MAX_STAGES).contains(&stages.len()), "a member needs 1 to {MAX_STAGES} stages");
        ensure!(
            (1..=32).contains(&levels_per_octave),
            "levels per octave must be 1 to 32, not {levels_per_octave}"
        );
        stages[0].classifier.check_can_scan()?;
        let member = Self { stages, heights, levels_per_octave, lead, size_bias };
        let [low, high] = heights;
        ensure!(
            low.is_finite() && member.lowest() <= low && low <= high,
            "heights of {low} to {high} px do not suit the window"
        );
        Ok(member)
    }

    fn window(&self) -> &Window {
        self.stages[0].classifier.window()
    }

    fn lowest(&self) -> f32 {
        SMALLEST_CELL * self.window().object_size()[1]
    }

    fn run(
        &self,
        frame: &Frame,
        plan: &[Tile],
        hints: &[Rect],
        suppression: &Suppression,
        is_plausible: &impl Fn(&Rect) -> bool,
    ) -> Result<Vec<Scored>> {
        let first = &self.stages[0];
        let windows: usize = plan.iter().map(|tile| tile.columns * tile.rows).sum();
        let limit = FEW_PROPOSALS + windows / WINDOWS_PER_PROPOSAL;
        let mut hits = run_plan(&*first.classifier, frame, plan)?;
        hits.iter_mut().for_each(|hit| *hit = first.blended(*hit, 0.0));
        let at_hints = threads::map(hints, |&rect| first.judge(frame, &Scored { rect, score: 0.0 }))?;
        hits.extend(at_hints.into_iter().flatten());
        hits.retain(|hit| is_plausible(&hit.rect));
        let mut boxes = first.thinning.apply(hits, limit);
        if let Some(lead) = self.lead {
            boxes = suppression.without_hopeless(boxes, lead);
        }
        // A box goes through as many stages as it can before the threads meet again.
        for stages in self.stages[1..].split_inclusive(|stage| stage.thinning.removes_any()) {
            let judged = |before: &Scored| {
                stages.iter().try_fold(*before, |so_far, stage| stage.judge(frame, &so_far))
            };
            let kept = threads::map(&boxes, judged)?.into_iter().flatten().collect();
            boxes = stages[stages.len() - 1].thinning.apply(kept, limit);
        }
        boxes.retain(|found| is_plausible(&found.rect));
        for found in &mut boxes {
            found.score +=
                self.size_bias * (found.rect.height() / self.heights[0]).clamp(1.0, f32::MAX).log2();
        }
        Ok(boxes)
    }
}

/// A caller's limits on object height, in pixels, in place of the model's own.
#[derive(Clone, Copy, Default)]
pub struct Heights {
    pub min: Option<f32>,
    pub max: Option<f32>,
}

impl Heights {
    /// The heights to seek with a model that has its `own` range and can go down to `lowest`. A single limit
    /// beyond that range moves the other end out of its way.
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

    fn admit(&self, found: Scored) -> Option<Scored> {
        let height = found.rect.height();
        let scale = height.max(self.min.unwrap_or(0.0)).min(self.max.unwrap_or(f32::INFINITY)) / height;
        let rect = if scale == 1.0 { found.rect } else { found.rect.scaled(scale) };
        (HEIGHT_TOLERANCE..=1.0 / HEIGHT_TOLERANCE).contains(&scale).then_some(Scored { rect, ..found })
    }
}

/// A plan for each member.
pub type Plans = Vec<Vec<Tile>>;

pub struct Model {
    /// From the one for the smallest objects up.
    members: Vec<Member>,
    suppression: Suppression,
}

impl Model {
    pub fn new(members: Vec<Member>, suppression: Suppression) -> Result<Self> {
        ensure!((1..=MAX_MEMBERS).contains(&members.len()), "a model needs 1 to {MAX_MEMBERS} members");
        ensure!(members.is_sorted_by(|a, b| a.heights[1] <= b.heights[0]), "members' heights must ascend");
        Ok(Self { members, suppression })
    }

    pub fn uses_chroma(&self) -> bool {
        self.members.iter().flat_map(|member| &member.stages).any(|stage| stage.classifier.uses_chroma())
    }

    /// The heights to seek in frames `scale` times the size that the model knows.
    pub fn range(&self, limits: Heights, scale: f32) -> Result<[f32; 2]> {
        let (first, last) = (&self.members[0], &self.members[self.members.len() - 1]);
        limits.over([first.heights[0] * scale, last.heights[1] * scale], first.lowest())
    }

    /// Every place in an image of `size`, each height going to the member that covers it.
    pub fn plans(&self, size: [usize; 2], [low, high]: [f32; 2]) -> Result<Plans> {
        let plan = |(index, member): (usize, &Member)| {
            let from = if index == 0 { low } else { low.max(member.heights[0]) };
            let to = if index + 1 == self.members.len() { high } else { high.min(member.heights[1]) };
            let has_heights = from < to || (from == to && low == high);
            if has_heights {
                pyramid(member.window(), size, [from, to], member.levels_per_octave)
            } else {
                Ok(Vec::new())
            }
        };
        self.members.iter().enumerate().map(plan).collect()
    }

    pub fn trimmed(&self, plans: &Plans, wanted: impl Fn(&Places) -> bool) -> Plans {
        let trimmed = |(member, plan): (&Member, &Vec<Tile>)| {
            let mut kept = Vec::new();
            plan.iter().for_each(|tile| trim(tile, member.window(), &wanted, &mut kept));
            kept
        };
        self.members.iter().zip(plans).map(trimmed).collect()
    }

    /// The plausible objects at the planned places and at `hints`, best first.
    pub fn run(
        &self,
        frame: &Frame,
        plans: &Plans,
        hints: &[Rect],
        limits: Heights,
        is_plausible: impl Fn(&Rect) -> bool,
    ) -> Result<Vec<Scored>> {
        let mut boxes = Vec::new();
        let member_for =
            |hint: &Rect| self.members[1..].partition_point(|next| next.heights[0] <= hint.height());
        for (index, (member, plan)) in self.members.iter().zip(plans).enumerate() {
            let hints: Vec<Rect> = hints.iter().filter(|hint| member_for(hint) == index).copied().collect();
            boxes.extend(
                member
                    .run(frame, plan, &hints, &self.suppression, &is_plausible)?
                    .into_iter()
                    .filter_map(|found| limits.admit(found)),
            );
        }
        Ok(self.suppression.apply(boxes, usize::MAX))
    }

    /// The objects anywhere in a frame, best first.
    pub fn detect(&self, frame: &Frame, limits: Heights) -> Result<Vec<Scored>> {
        self.run(frame, &self.plans(frame.size(), self.range(limits, 1.0)?)?, &[], limits, |_| true)
    }
}
