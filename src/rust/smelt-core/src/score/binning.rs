//! Cutting numbers into categories.

use std::f64::consts::LN_2;
use std::ops::Range;

use super::variable::{Coded, Groups};
use crate::frame::MISSING_INTEGER;
use crate::math::ln;
use crate::simd::vectorized;
use crate::sort::{from_ordered_bits, ordered_bits};
use crate::{Control, Frame, Result};

/// Codes each row by how many of the ascending `cuts` its group has reached.
fn cut(groups: &Groups, cuts: &[usize]) -> Coded {
    let bin_of_group = bins_of_groups(groups.len(), cuts);
    let codes = groups.coded.codes.iter().map(|&group| bin_of_group[group as usize]).collect();
    Coded { codes, levels: cuts.len() + 1 }
}

/// For each of so many groups, how many of the ascending `cuts` it has reached.
pub(super) fn bins_of_groups(count: usize, cuts: &[usize]) -> Vec<u32> {
    let mut bins = Vec::with_capacity(count);
    for (bin, &end) in cuts.iter().chain([&count]).enumerate() {
        bins.resize(end, bin as u32);
    }
    bins
}

/// Divides runs, which begin at `starts`, into at most `parts` of about equal size
/// (Reshef et al., 2011). Returns the first run of each part after the first.
pub(super) fn equal_parts(starts: &[u32], parts: usize) -> Vec<usize> {
    let (runs, total) = (starts.len() - 1, f64::from(starts[starts.len() - 1]));
    let (mut cuts, mut first) = (Vec::new(), 0);
    loop {
        // A run joins a part if that brings the part's size nearer to the wanted one.
        let start = f64::from(starts[first]);
        let wanted = (total - start) / (parts - cuts.len()) as f64;
        let joins = |run: usize| {
            (f64::from(starts[run]) + f64::from(starts[run + 1])) / 2.0 - start < wanted
        };
        let mut stride = 1;
        while first + stride < runs && joins(first + stride) {
            (first, stride) = (first + stride, 2 * stride);
        }
        while stride > 1 {
            stride /= 2;
            first += stride * usize::from(first + stride < runs && joins(first + stride));
        }
        first += 1;
        if first >= runs {
            return cuts;
        }
        cuts.push(first);
    }
}

/// At most `bins` categories of about equal size. Equal values share one.
pub(crate) fn quantile_bins(groups: &Groups, bins: usize) -> Coded {
    if groups.len() <= bins {
        return groups.coded.clone();
    }
    cut(groups, &equal_parts(&groups.starts, bins))
}

/// Fills `codes`, column after column, with how many of the quantiles that part so many `bins` lie
/// below each value. It takes no sorting.
pub fn cut_at_quantiles(
    frame: &Frame,
    bins: usize,
    codes: &mut [i32],
    control: &Control,
) -> Result<()> {
    let columns = frame.columns().iter().zip(codes.chunks_mut(frame.rows().max(1)));
    control.map_with(columns, Vec::new, |known: &mut Vec<u64>, (column, codes)| {
        let values = column.to_real();
        known.clear();
        known.extend(
            values.iter().filter(|value| !value.is_nan()).map(|&value| ordered_bits(value)),
        );
        let start = |value: &f64| if value.is_nan() { MISSING_INTEGER } else { 0 };
        codes.iter_mut().zip(&*values).for_each(|(code, value)| *code = start(value));
        let (mut below, count) = (0, known.len());
        for place in (1..bins).filter_map(|bin| (count * bin).div_ceil(bins).checked_sub(1)) {
            let limit = from_ordered_bits(*known[below..].select_nth_unstable(place - below).1);
            let rows = codes.iter_mut().zip(&*values);
            vectorized!(rows.for_each(move |(code, &value)| *code += i32::from(value > limit)));
            below = place;
        }
        Ok(())
    })?;
    Ok(())
}

/// c ln c for each count c up to `most`.
pub(crate) fn count_logs(most: usize) -> Vec<f64> {
    let mut logs = Vec::from_iter((0..=most as u32).map(f64::from));
    vectorized!(logs[1..].iter_mut().for_each(|count| *count *= ln(*count)));
    logs
}

/// The class counts of some rows.
#[derive(Clone)]
struct ClassCounts<'a> {
    logs: &'a [f64],
    counts: Vec<usize>,
    size: usize,
    /// The sum of c ln c over the counts.
    sum: f64,
}

impl ClassCounts<'_> {
    #[inline(always)]
    fn change(&mut self, class: u32, by: isize) {
        let count = &mut self.counts[class as usize];
        self.sum += self.logs[count.wrapping_add_signed(by)] - self.logs[*count];
        *count = count.wrapping_add_signed(by);
        self.size = self.size.wrapping_add_signed(by);
    }

    /// The entropy times the size, in nats.
    #[inline(always)]
    fn disorder(&self) -> f64 {
        self.logs[self.size] - self.sum
    }

    fn classes(&self) -> f64 {
        self.counts.iter().filter(|&&count| count > 0).count() as f64
    }

    /// The classes present times the entropy, in bits.
    fn code_length(&self) -> f64 {
        self.classes() * self.disorder() / self.size as f64 / LN_2
    }
}

/// Fayyad and Irani's (1993) bins: cuts that lower the entropy of `classes` by more than
/// it costs to describe them.
pub(super) fn supervised_bins(groups: &Groups, classes: &Coded) -> Coded {
    let labels = Vec::from_iter(groups.order.iter().map(|&row| classes.codes[row as usize]));
    let logs = count_logs(labels.len());
    let labels_of = |span: Range<usize>| {
        &labels[groups.starts[span.start] as usize..groups.starts[span.end] as usize]
    };
    let count_classes = |span: Range<usize>| {
        let mut counts = vec![0; classes.levels];
        labels_of(span).iter().for_each(|&class| counts[class as usize] += 1);
        let (size, sum) = (counts.iter().sum(), counts.iter().map(|&count| logs[count]).sum());
        ClassCounts { logs: &logs, counts, size, sum }
    };
    let (mut cuts, mut pending) = (Vec::new(), Vec::new());
    pending.push(0..groups.len());
    while let Some(span) = pending.pop() {
        let whole = count_classes(span.clone());
        let (mut left, mut right) = (count_classes(0..0), whole.clone());
        // Within rounding, the first of equal cuts wins.
        let (mut best, mut least, tolerance) = (None, whole.disorder(), 1e-11 * whole.size as f64);
        for group in span.start + 1..span.end {
            for &class in labels_of(group - 1..group) {
                left.change(class, 1);
                right.change(class, -1);
            }
            if left.disorder() + right.disorder() < least - tolerance {
                (best, least) = (Some(group), left.disorder() + right.disorder());
            }
        }
        let Some(group) = best else { continue };
        let halves = [span.start..group, group..span.end];
        let choices =
            whole.classes() * 3_f64.log2() + (1.0 - 2.0 * 3_f64.powf(-whole.classes())).log2();
        let cost = ((whole.size - 1) as f64).log2() + choices - whole.code_length()
            + halves.iter().map(|half| count_classes(half.clone()).code_length()).sum::<f64>();
        if (whole.disorder() - least) / LN_2 > cost {
            cuts.push(group);
            pending.extend(halves);
        }
    }
    cuts.sort_unstable();
    cut(groups, &cuts)
}
