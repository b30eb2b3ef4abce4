//! A node's samples, grouped by the levels of one factor.

use super::lane::{Lane, Reader};

const UNSEEN: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(crate) struct Groups {
    /// The group of each sample.
    pub(crate) of_sample: Vec<u32>,
    /// The level code of each group.
    pub(crate) codes: Vec<u32>,
    /// All [`UNSEEN`] between calls.
    of_code: Vec<u32>,
}

impl Groups {
    /// Numbers the levels as they appear.
    pub(crate) fn fill(&mut self, reader: Reader, lane: &Lane) {
        let (samples, codes) = (reader.samples.len(), lane.max_code as usize + 1);
        self.of_code.resize(self.of_code.len().max(codes), UNSEEN);
        self.codes.clear();
        self.of_sample.resize(samples, 0);
        let (of_code, of_sample) = (&mut self.of_code[..], &mut self.of_sample[..]);
        reader.each([lane], |position, _, [code]| {
            let known = &mut of_code[code as usize];
            if *known == UNSEEN {
                *known = self.codes.len() as u32;
                self.codes.push(code);
            }
            of_sample[position] = *known;
        });
        self.codes.iter().for_each(|&code| of_code[code as usize] = UNSEEN);
    }

    pub(crate) fn len(&self) -> usize {
        self.codes.len()
    }

    /// The samples in each group.
    pub(crate) fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.len()];
        self.of_sample.iter().for_each(|&group| sizes[group as usize] += 1);
        sizes
    }
}
