//! Large buffers that a thread keeps for its next use. Fresh memory from the system costs about as much as
//! filling it.

use std::any::Any;
use std::cell::RefCell;

/// The bytes of the smallest buffer worth keeping, and of all that a thread keeps.
const LEAST: usize = 32 << 10;
const MOST: usize = 32 << 20;

thread_local! {
    /// Vectors of any type with their sizes, oldest first.
    static SPARE: RefCell<Vec<(usize, Box<dyn Any>)>> = const { RefCell::new(Vec::new()) };
}

/// A vector with room for `length` values. It may still hold some from its last use.
pub fn take<T: 'static>(length: usize) -> Vec<T> {
    let fits = |own: &Vec<T>| (length..4 * length).contains(&own.capacity());
    let found = SPARE.with_borrow_mut(|spare| {
        let index = spare.iter().rposition(|(_, own)| own.downcast_ref().is_some_and(fits))?;
        spare.remove(index).1.downcast().ok()
    });
    found.map_or_else(|| Vec::with_capacity(length), |own| *own)
}

pub fn keep<T: 'static>(values: Vec<T>) {
    let bytes = values.capacity() * size_of::<T>();
    if (LEAST..MOST / 4).contains(&bytes) {
        // A thread that is ending has no use for it.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            spare.push((bytes, Box::new(values)));
            while spare.iter().map(|own| own.0).sum::<usize>() > MOST {
                spare.remove(0);
            }
        });
    }
}
