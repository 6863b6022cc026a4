//! Naming the class of each box, and leaving one box on an object that several groups of classes found.

use std::sync::Arc;

use crate::boxes::{Label, Rect, Scored};
use crate::frame::Frame;
use crate::trees::ClassHead;
use crate::{Result, ensure, threads};

/// The standard deviation of the log of an object's height, given its class and where it stands.
const HEIGHT_SPREAD: f32 = 0.22;
/// The most log-odds that its height can cost a class, since boxes and ground planes are sometimes wrong.
const MAX_HEIGHT_PENALTY: f32 = 4.0;
/// Boosting overstates a head's logits, so the evidence of height is scaled by this to match.
const HEIGHT_WEIGHT: f32 = 2.0;
/// Boxes of different groups are on one object if their IoU is above this.
const SAME_OBJECT_IOU: f32 = 0.6;
/// A rider has at least this share of their box inside their mount's, which takes in both.
const RIDER_COVER: f32 = 0.6;
/// A mount with these log-odds hides its rider, however well the rider scores.
const SURE_MOUNT: f32 = 1.5;

/// Classes of one rough shape, which share their scans.
#[derive(Clone)]
pub struct Group {
    classes: Vec<u16>,
    head: Option<Arc<ClassHead>>,
    /// Each class's usual height over the ground plane's. Empty if unknown.
    relative_heights: Vec<f32>,
}

impl Group {
    pub fn new(classes: Vec<u16>, head: Option<Arc<ClassHead>>, relative_heights: Vec<f32>) -> Result<Self> {
        let named = head.as_ref().map_or(1, |head| head.class_count());
        ensure!(classes.len() == named, "a group of {} classes can name {named}", classes.len());
        ensure!(
            [0, named].contains(&relative_heights.len())
                && relative_heights.iter().all(|height| height.is_finite() && *height > 0.0),
            "a group needs a positive relative height for each class, or none"
        );
        Ok(Self { classes, head, relative_heights })
    }

    pub(super) fn has(&self, class: u16) -> bool {
        self.classes.contains(&class)
    }

    pub(super) fn uses_chroma(&self) -> bool {
        self.head.as_ref().is_some_and(|head| head.uses_chroma())
    }

    /// The boxes with their likeliest classes, by their look and, given an `expected_height`, their size.
    pub(super) fn named(
        &self,
        frame: &Frame,
        boxes: Vec<Scored>,
        expected_height: impl Fn(&Rect) -> Option<f32> + Sync,
    ) -> Result<Vec<Scored>> {
        let Some(head) = &self.head else {
            let label = Label::certain(self.classes[0]);
            return Ok(boxes.into_iter().map(|found| Scored { label, ..found }).collect());
        };
        threads::map(&boxes, |found| {
            let relative_height = expected_height(&found.rect).map(|expected| found.rect.height() / expected);
            Scored { label: self.label(head.logits(frame, &found.rect), relative_height), ..*found }
        })
    }

    fn label(&self, mut logits: Vec<f32>, relative_height: Option<f32>) -> Label {
        if let Some(height) = relative_height {
            for (logit, usual) in logits.iter_mut().zip(&self.relative_heights) {
                let error = (height / usual).ln() / HEIGHT_SPREAD;
                *logit -= HEIGHT_WEIGHT * (error * error / 2.0).min(MAX_HEIGHT_PENALTY);
            }
        }
        let best = (1..logits.len()).fold(0, |best, at| if logits[at] > logits[best] { at } else { best });
        let rivals = (0..logits.len()).filter(|&at| at != best).map(|at| (logits[at] - logits[best]).exp());
        let odds = -rivals.sum::<f32>().max(f32::MIN_POSITIVE).ln();
        Label { class: self.classes[best], odds }
    }
}

/// Pairs of classes in different groups: one that rides, and what it rides.
pub type Riders = Vec<[u16; 2]>;

fn cover(inner: &Rect, outer: &Rect) -> f32 {
    inner.intersection(outer) / inner.area()
}

/// Merges each group's boxes, best first. An object in front of another group's is kept. Of a rider and
/// their mount only one is, as of two boxes on one object.
pub(super) fn one_box_each(mut groups: Vec<Vec<Scored>>, riders: &Riders) -> Vec<Scored> {
    if groups.len() == 1 {
        return groups.remove(0);
    }
    let numbered = groups.iter().enumerate();
    let mut all: Vec<(usize, Scored)> =
        numbered.flat_map(|(group, boxes)| boxes.iter().map(move |&found| (group, found))).collect();
    let has_role = |found: &Scored| riders.as_flattened().contains(&found.label.class);
    let rivals: Vec<Scored> = all.iter().map(|each| each.1).filter(has_role).collect();
    let rides = |rider: &Scored, mount: &Scored| {
        riders.contains(&[rider.label.class, mount.label.class])
            && cover(&rider.rect, &mount.rect) > RIDER_COVER
    };
    let mount_wins = |rider: &Scored, mount: &Scored| mount.score > rider.score.min(SURE_MOUNT);
    all.retain(|(_, own)| {
        !rivals.iter().any(|other| {
            (rides(own, other) && mount_wins(own, other)) || (rides(other, own) && !mount_wins(other, own))
        })
    });
    all.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
    let mut kept: Vec<(usize, Scored)> = Vec::new();
    for (group, found) in all {
        if !kept.iter().any(|better| better.0 != group && better.1.rect.iou(&found.rect) > SAME_OBJECT_IOU) {
            kept.push((group, found));
        }
    }
    kept.into_iter().map(|each| each.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERSON: u16 = 0;
    const CAR: u16 = 1;
    const BICYCLE: u16 = 2;

    fn classes_kept(person_score: f32, corners: [f32; 4], score: f32, class: u16) -> Vec<u16> {
        let person = Scored::new([10.0, 0.0, 30.0, 50.0].into(), person_score);
        let vehicle = Scored { rect: corners.into(), score, label: Label::certain(class) };
        let kept = one_box_each(vec![vec![person], vec![vehicle]], &vec![[PERSON, BICYCLE]]);
        kept.iter().map(|found| found.label.class).collect()
    }

    #[test]
    fn a_person_in_front_of_a_car_is_kept() {
        assert_eq!(classes_kept(2.0, [0.0, 0.0, 90.0, 60.0], 5.0, CAR), [CAR, PERSON]);
    }

    #[test]
    fn a_rider_is_not_also_a_pedestrian() {
        assert_eq!(classes_kept(5.0, [0.0, 0.0, 50.0, 60.0], 2.0, BICYCLE), [BICYCLE]);
        assert_eq!(classes_kept(5.0, [0.0, 0.0, 50.0, 60.0], 1.0, BICYCLE), [PERSON]);
    }

    #[test]
    fn one_object_gets_one_box() {
        assert_eq!(classes_kept(5.0, [9.0, 0.0, 31.0, 50.0], 1.0, CAR), [PERSON]);
    }
}
