//! A node's samples, grouped by the levels of one factor.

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
    /// Numbers the levels as they appear, so that no split depends on their codes.
    #[inline]
    pub(crate) fn fill(&mut self, codes: impl ExactSizeIterator<Item = u32>, max_code: u32) {
        if self.of_code.len() <= max_code as usize {
            self.of_code.resize(max_code as usize + 1, UNSEEN);
        }
        self.codes.resize(codes.len().min(max_code as usize + 2), 0);
        self.of_sample.resize(codes.len(), 0);
        let (of_code, met, mut count) = (&mut self.of_code[..], &mut self.codes[..], 0);
        for (group, code) in self.of_sample.iter_mut().zip(codes) {
            // Most samples of a large node meet a known level, and most of a small one a new level.
            let known = &mut of_code[code as usize];
            if *known == UNSEEN {
                (*known, met[count]) = (count as u32, code);
                count += 1;
            }
            *group = *known;
        }
        self.codes.truncate(count);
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
