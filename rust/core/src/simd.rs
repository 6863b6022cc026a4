//! The choice of instruction set, made at run time.
//!
//! A kernel is an `#[inline(always)]` function generic over [`fearless_simd::Simd`], called through
//! [`with_simd!`](crate::with_simd). Every level must give the same result.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::Level;

use crate::{Error, Result};

/// The levels that this CPU runs, best first.
static LEVELS: LazyLock<Vec<(&'static str, Level)>> = LazyLock::new(|| {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("baseline", Some(Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [("baseline", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
});

static CHOSEN: AtomicUsize = AtomicUsize::new(0);

pub fn level() -> Level {
    LEVELS[CHOSEN.load(Ordering::Relaxed)].1
}

pub fn level_name() -> &'static str {
    LEVELS[CHOSEN.load(Ordering::Relaxed)].0
}

pub fn level_names() -> Vec<&'static str> {
    LEVELS.iter().map(|(name, _)| *name).collect()
}

pub fn set_level(wanted: &str) -> Result<()> {
    let names = level_names();
    let index = names.iter().position(|name| name.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
        Error::Invalid(format!("this CPU has no SIMD level {wanted:?}; it has {}", names.join(", ")))
    })?;
    CHOSEN.store(index, Ordering::Relaxed);
    Ok(())
}

/// Compiles the expression for every level and runs it at the chosen one.
#[macro_export]
macro_rules! with_simd {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
}
