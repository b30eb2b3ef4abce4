//! Shuffles depend on the margins alone. Columns that have the same, as untied ranks and equally
//! rare flags do, can therefore share one run of them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::shuffles::Shuffles;
use crate::rng::hash;
use crate::word_map::{quick_hash, WordMap};

/// Only so many runs are kept. The longest takes a megabyte.
const MAX_RUNS: usize = 64;

/// What each call of [`Shuffles::draw`] gave.
type Run = Vec<Vec<f64>>;

/// The longest run so far for each of some margins.
#[derive(Default)]
pub(super) struct Archive(Mutex<WordMap<Arc<Run>>>);

impl Archive {
    fn runs(&self) -> MutexGuard<'_, WordMap<Arc<Run>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same draws as the `source`'s, which depend on nothing but its `inputs`.
    pub(super) fn replay<S>(&self, source: S, inputs: impl Iterator<Item = f64>) -> Replay<'_, S> {
        let hashes = inputs.zip(1..).map(|(input, place)| hash(quick_hash(place), input.to_bits()));
        let key = hashes.fold(0, u64::wrapping_add);
        let known = self.runs().get(&key).cloned().unwrap_or_default();
        Replay { archive: self, key, known, source, wanted: Vec::new(), made: Vec::new() }
    }
}

/// Draws from the archive for as long as it has some. All that share a run must ask for the same
/// numbers of draws in turn.
pub(super) struct Replay<'a, S> {
    archive: &'a Archive,
    key: u64,
    known: Arc<Run>,
    source: S,
    wanted: Vec<usize>,
    made: Run,
}

impl<S: Shuffles> Shuffles for Replay<'_, S> {
    fn cost(&self) -> usize {
        self.source.cost()
    }

    fn draw(&mut self, wanted: usize, draws: &mut Vec<f64>) {
        let turn = self.wanted.len();
        self.wanted.push(wanted);
        if let Some(batch) = self.known.get(turn) {
            return draws.extend(batch);
        }
        // The source must first catch up with the turns that were replayed.
        for &wanted in &self.wanted[self.made.len()..] {
            let mut batch = Vec::new();
            self.source.draw(wanted, &mut batch);
            self.made.push(batch);
        }
        draws.extend(&self.made[turn]);
    }
}

impl<S> Drop for Replay<'_, S> {
    fn drop(&mut self) {
        let mut runs = self.archive.runs();
        let has_room = runs.len() < MAX_RUNS;
        if runs.get(&self.key).map_or(has_room, |run| run.len() < self.made.len()) {
            runs.insert(self.key, Arc::new(std::mem::take(&mut self.made)));
        }
    }
}
