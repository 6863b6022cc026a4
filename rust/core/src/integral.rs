//! Integral images of a grey image, in OpenCV's layout: `height + 1` rows of `width + 1` entries.
//!
//! - upright(X, Y) sums the pixels with x < X and y < Y, and squared(X, Y) sums their squares.
//! - rotated(X, Y), Lienhart and Maydt's table, sums those with y < Y and |x - X + 1| < Y - y: a
//!   triangle that opens upwards from the pixel (X - 1, Y - 1).
//!
//! No entry overflows up to [`MAX_PIXELS`]. Beyond it the 32-bit entries wrap, which still leaves the
//! sum of any rectangle of at most that many pixels exact.

use fearless_simd::{prelude::*, u8x32, u16x16, u32x16, u64x4, u64x8};

use crate::features::{Pixels, Region};
use crate::{Result, ensure, with_simd};

/// The most white pixels whose sum fits 32 bits: a little over 4096x4096.
pub const MAX_PIXELS: usize = (u32::MAX / 255) as usize;

/// Refuses an image or region (`what`) whose sum might not fit 32 bits.
#[inline(always)]
pub fn check_size(what: &str, width: usize, height: usize) -> Result<()> {
    ensure!(
        width * height <= MAX_PIXELS,
        "{what} is {width}x{height}, but integral images hold at most {MAX_PIXELS} pixels"
    );
    Ok(())
}

/// The upright table of `region`, and any of the others.
pub fn fill(
    image: Pixels<'_>,
    region: Region,
    sums: &mut [u32],
    mut squares: Option<&mut [u64]>,
    mut rotated: Option<&mut [u32]>,
) {
    let (width, height) = (region.width(), region.height());
    sums[..=width].fill(0);
    squares.iter_mut().for_each(|squares| squares[..=width].fill(0));
    rotated.iter_mut().for_each(|rotated| rotated[..=width].fill(0));
    // A triangle is all that lies left of its right side, less all that lies left of its left side.
    // Each is a sum of row prefixes along a diagonal, kept in one slot for the whole diagonal.
    let diagonals = if rotated.is_some() { width + height } else { 0 };
    let (mut rising, mut falling, mut grey) = (vec![0u32; diagonals], vec![0u32; diagonals], vec![]);
    with_simd!(simd => for y in 0..height {
        let pixels = image.grey_row(simd, region, y, &mut grey);
        if let Some(squares) = &mut squares {
            let (above, row) = row_pair(squares, width, y);
            squared_row(simd, pixels, above, row);
        }
        let (above, row) = row_pair(sums, width, y);
        upright_row(simd, pixels, above, row);
        if let Some(rotated) = &mut rotated {
            let rotated = row_pair(rotated, width, y).1;
            rising[y + width] = above[width];
            rotated[0] = rising[y];
            let (right, left) = (&mut rising[y + 1..][..width], &mut falling[height - y..][..width]);
            rotated_row(above, row, right, left, &mut rotated[1..]);
        }
    });
}

/// The table's rows above and below pixel row `y`.
#[inline(always)]
fn row_pair<T>(table: &mut [T], width: usize, y: usize) -> (&mut [T], &mut [T]) {
    table[y * (width + 1)..][..2 * (width + 1)].split_at_mut(width + 1)
}

/// The running sums of 16 lanes.
#[inline(always)]
fn running_sums<S: Simd, V: SimdInt<S, Element: From<u8>>>(mut values: V) -> V {
    values += values.shift_elements_right::<1>(0.into());
    values += values.shift_elements_right::<2>(0.into());
    values += values.shift_elements_right::<4>(0.into());
    values + values.shift_elements_right::<8>(0.into())
}

/// Likewise, with only one step that crosses the middle, since that is slow with AVX2.
#[inline(always)]
fn short_running_sums<S: Simd>(simd: S, mut values: u16x16<S>) -> u16x16<S> {
    values += u16x16::from_bytes((u64x4::from_bytes(values.to_bytes()) << 16).to_bytes());
    values += u16x16::from_bytes((u64x4::from_bytes(values.to_bytes()) << 32).to_bytes());
    let fourth = values.swizzle_dyn_within_blocks(u8x32::from_fn(simd, |byte| 6 + byte as u8 % 2));
    values += fourth & u16x16::from_fn(simd, |lane| if lane % 8 < 4 { 0 } else { u16::MAX });
    let eighth = values.swizzle_dyn_within_blocks(u8x32::from_fn(simd, |byte| 14 + byte as u8 % 2));
    values + eighth.shift_elements_right::<8>(0)
}

#[inline(always)]
fn upright_row<S: Simd>(simd: S, pixels: &[u8], above: &[u32], row: &mut [u32]) {
    row[0] = 0;
    let ((pixels, last_pixels), (above, last_above)) = (pixels.as_chunks::<16>(), above[1..].as_chunks());
    let (row, last) = row[1..].as_chunks_mut();
    let mut before = u32x16::splat(simd, 0);
    for ((pixels, above), row) in pixels.iter().zip(above).zip(row) {
        let (low, high) = short_running_sums(simd, u16x16::from_fn(simd, |lane| pixels[lane].into())).widen();
        let sums = low.combine(high);
        (sums + before + u32x16::load_array_ref(simd, above)).store_array(row);
        before += sums[15];
    }
    let mut sum = before[0];
    for ((&pixel, above), entry) in last_pixels.iter().zip(last_above).zip(last) {
        sum = sum.wrapping_add(pixel.into());
        *entry = above.wrapping_add(sum);
    }
}

#[inline(always)]
fn squared_row<S: Simd>(simd: S, pixels: &[u8], above: &[u64], row: &mut [u64]) {
    row[0] = 0;
    let ((pixels, last_pixels), (above, last_above)) =
        (pixels.as_chunks::<16>(), above[1..].as_chunks::<16>());
    let (row, last) = row[1..].as_chunks_mut::<16>();
    let mut before = u64x8::splat(simd, 0);
    for ((pixels, above), row) in pixels.iter().zip(above).zip(row) {
        let values = u32x16::from_fn(simd, |lane| pixels[lane].into());
        let (low, high) = running_sums(values * values).widen();
        (low + before + u64x8::from_slice(simd, &above[..8])).store_slice(&mut row[..8]);
        (high + before + u64x8::from_slice(simd, &above[8..])).store_slice(&mut row[8..]);
        before += high[7];
    }
    let mut sum = before[0];
    for ((&pixel, above), entry) in last_pixels.iter().zip(last_above).zip(last) {
        sum += u64::from(pixel).pow(2);
        *entry = above + sum;
    }
}

#[inline(always)]
fn rotated_row(above: &[u32], below: &[u32], right: &mut [u32], left: &mut [u32], row: &mut [u32]) {
    let width = row.len();
    let (above, below, right, left) =
        (&above[..=width], &below[..=width], &mut right[..width], &mut left[..width]);
    for x in 0..width {
        right[x] = right[x].wrapping_add(below[x + 1].wrapping_sub(above[x + 1]));
        left[x] = left[x].wrapping_add(below[x].wrapping_sub(above[x]));
        row[x] = right[x].wrapping_sub(left[x]);
    }
}
