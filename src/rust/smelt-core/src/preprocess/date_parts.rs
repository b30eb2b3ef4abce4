//! The calendar and clock parts of dates and times.

use super::method::Method;
use crate::frame::MISSING;
use crate::pipeline::{Block, RowStep, Step};
use crate::{Control, Result};

const DAY: i64 = 86_400;

/// About 3 million years, in seconds. Later times have no parts.
const FURTHEST: f64 = 1e14;

#[derive(Debug, Clone, Copy)]
enum Part {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Yearday,
    Weekday,
    Hour,
    Minute,
    Second,
}

const PARTS: [(&str, Part); 10] = [
    ("year", Part::Year),
    ("quarter", Part::Quarter),
    ("month", Part::Month),
    ("week", Part::Week),
    ("day", Part::Day),
    ("yearday", Part::Yearday),
    ("weekday", Part::Weekday),
    ("hour", Part::Hour),
    ("minute", Part::Minute),
    ("second", Part::Second),
];

pub(super) const METHOD: Method = Method::applying(|slots, fields| {
    let changes = fields.numbers("changes")?;
    Ok(Step::Rows(Box::new(DateParts {
        slots,
        parts: fields.choices("parts", &PARTS)?,
        seconds_a_unit: fields.number("seconds")?,
        offsets: fields.exactly("offsets", changes.len() + 1)?,
        changes,
    })))
});

/// Adds a slot for each part of one column.
#[derive(Debug)]
struct DateParts {
    slots: Vec<usize>,
    parts: Vec<Part>,
    seconds_a_unit: f64,
    /// The ascending times at which the zone's offset from UTC changes.
    changes: Vec<f64>,
    /// The offset before the first change, and after each.
    offsets: Vec<f64>,
}

/// A moment on the local clock.
struct Local {
    year: i64,
    month: i64,
    day: i64,
    yearday: i64,
    days: i64,
    seconds: i64,
    fraction: f64,
}

impl Local {
    /// Counts in cycles of 400 years that start on 1 March, so that a leap day comes last.
    #[inline]
    fn of(time: f64) -> Self {
        let whole = time as i64 - i64::from((time as i64) as f64 > time);
        let (days, seconds) = (whole.div_euclid(DAY), whole.rem_euclid(DAY));
        let quarters = 4 * (days + 719_468) + 3;
        let (century, rest) = (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) | 3);
        let (year, since_march) = (100 * century + rest / 1461, rest % 1461 / 4);
        let months = (5 * since_march + 2) / 153;
        let is_next_year = months >= 10;
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        Self {
            year: year + i64::from(is_next_year),
            month: (months + 2) % 12 + 1,
            day: since_march - (153 * months + 2) / 5 + 1,
            yearday: since_march + if is_next_year { -305 } else { 60 + i64::from(is_leap) },
            days,
            seconds,
            fraction: time - whole as f64,
        }
    }

    #[inline]
    fn part(&self, part: Part) -> f64 {
        (match part {
            Part::Year => self.year,
            Part::Quarter => (self.month + 2) / 3,
            Part::Month => self.month,
            Part::Week => (self.yearday + 6) / 7,
            Part::Day => self.day,
            Part::Yearday => self.yearday,
            Part::Weekday => (self.days + 4).rem_euclid(7) + 1,
            Part::Hour => self.seconds / 3600,
            Part::Minute => self.seconds / 60 % 60,
            Part::Second => return (self.seconds % 60) as f64 + self.fraction,
        }) as f64
    }
}

impl RowStep for DateParts {
    fn slots(&self) -> &[usize] {
        &self.slots
    }

    fn added_slots(&self) -> usize {
        self.parts.len()
    }

    fn apply(&self, block: &mut Block, _: &Control) -> Result<()> {
        let rows = block.rows;
        let (inputs, outputs, _) = block.split();
        for (row, value) in inputs[self.slots[0] * rows..][..rows].iter().enumerate() {
            let time = value * self.seconds_a_unit;
            let offset = self.offsets[self.changes.partition_point(|&change| change <= time)];
            let local = (time.abs() < FURTHEST).then(|| Local::of(time + offset));
            for (index, &part) in self.parts.iter().enumerate() {
                outputs[index * rows + row] =
                    local.as_ref().map_or(MISSING, |local| local.part(part));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_day_follows_the_one_before() {
        let mut last = Local::of(-200_000.0 * DAY as f64);
        for day in -199_999..200_000 {
            let next = Local::of((day * DAY) as f64);
            if next.year > last.year {
                let is_leap = last.year % 4 == 0 && (last.year % 100 != 0 || last.year % 400 == 0);
                assert_eq!(
                    (last.month, last.day, last.yearday),
                    (12, 31, 365 + i64::from(is_leap))
                );
                assert_eq!((next.month, next.day, next.yearday), (1, 1, 1));
            } else {
                assert_eq!(next.yearday, last.yearday + 1);
                assert!([(last.month, last.day + 1), (last.month + 1, 1)]
                    .contains(&(next.month, next.day)));
            }
            last = next;
        }
        assert_eq!(
            (Local::of(0.0).year, Local::of(0.0).yearday, Local::of(-0.5).year),
            (1970, 1, 1969)
        );
    }
}
