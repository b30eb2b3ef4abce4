//! What columns are judged against, and what their values mean.

/// What a column's values mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// Numbers.
    Interval,
    /// Codes of ordered levels.
    Ordinal,
    /// Codes of unordered levels.
    Nominal,
}

/// What columns are judged against.
#[derive(Debug, Clone, Copy)]
pub struct Target<'a> {
    /// A finite number, or a class from 0, for each row. Every class has a row.
    pub values: &'a [f64],
    /// What the values mean.
    pub scale: Scale,
}

impl Target<'_> {
    /// The number of classes; 0 for numbers.
    pub fn classes(&self) -> usize {
        match self.scale {
            Scale::Interval => 0,
            _ => self.values.iter().fold(0, |most, &class| most.max(class as usize + 1)),
        }
    }
}
