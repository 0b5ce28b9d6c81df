//! Binary search for how much fits.

/// The largest number up to `max` that `fits`, or 0. Trying small numbers first keeps the cost near that of the answer.
pub fn largest(max: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, max);
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        let tried = middle.min(4 * low + 16);
        if fits(tried) { low = tried } else { high = tried - 1 }
    }
    low
}
