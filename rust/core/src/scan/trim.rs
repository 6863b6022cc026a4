//! Trimming a plan to the places that are wanted, as few and small tiles.

use std::ops::Range;

use super::plan::Tile;
use super::window::Window;
use crate::boxes::Rect;

/// Places are kept or dropped in squares of this side.
const BLOCK: usize = 3;

/// A block of neighbouring windows: the span of their centres, and their object's width and height.
pub struct Places {
    pub centres: Rect,
    pub object: [f32; 2],
}

impl Places {
    pub fn feet(&self) -> Rect {
        self.centres.shifted([0.0, self.object[1] / 2.0])
    }

    pub fn middle_object(&self) -> Rect {
        Rect::around(self.centres.centre(), self.object)
    }
}

/// Adds tiles to `plan` that cover the wanted places of `tile`.
pub fn trim(tile: &Tile, window: &Window, wanted: &impl Fn(&Places) -> bool, plan: &mut Vec<Tile>) {
    let counts = [tile.columns, tile.rows];
    let blocks = counts.map(|count| count.div_ceil(BLOCK));
    let object = window.object_size().map(|side| side * tile.first.cell_height);
    let mut kept = Vec::new();
    for row in 0..blocks[1] {
        for column in 0..blocks[0] {
            let first = window.moved(&tile.first, column * BLOCK, row * BLOCK);
            let last = window.moved(&first, BLOCK - 1, BLOCK - 1);
            if wanted(&Places { centres: [first.x, first.y, last.x, last.y].into(), object }) {
                kept.push([column, row]);
            }
        }
    }
    // Two tiles each compute a window's worth of cells between them, so a narrower gap is no saving.
    let gaps = [window.columns(), window.rows()].map(|cells| cells / BLOCK + 2);
    cover(&mut kept, gaps, &mut |spans| {
        let [columns, rows] =
            [0, 1].map(|axis| (spans[axis].end * BLOCK).min(counts[axis]) - spans[axis].start * BLOCK);
        plan.push(Tile {
            first: window.moved(&tile.first, spans[0].start * BLOCK, spans[1].start * BLOCK),
            columns,
            rows,
        });
    });
}

/// Cuts a set of blocks at every wide gap, across or down, and emits each part's bounds.
fn cover(blocks: &mut [[usize; 2]], gaps: [usize; 2], emit: &mut impl FnMut([Range<usize>; 2])) {
    if blocks.is_empty() {
        return;
    }
    let mut spans = [0..0, 0..0];
    for axis in [1, 0] {
        blocks.sort_unstable_by_key(|block| block[axis]);
        let is_near = |a: &[usize; 2], b: &[usize; 2]| b[axis] - a[axis] <= gaps[axis];
        if blocks.chunk_by(is_near).nth(1).is_some() {
            return blocks.chunk_by_mut(is_near).for_each(|part| cover(part, gaps, emit));
        }
        spans[axis] = blocks[0][axis]..blocks[blocks.len() - 1][axis] + 1;
    }
    emit(spans);
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_wide_gaps_cut() {
        let mut parts = Vec::new();
        super::cover(&mut [[0, 0], [2, 1], [9, 0], [9, 8]], [3, 3], &mut |spans| parts.push(spans));
        assert_eq!(parts, [[0..3, 0..2], [9..10, 0..1], [9..10, 8..9]]);
    }
}
