//! Scores of one column against a target, each on the rows that hold that column.

mod approximation;
mod binning;
mod chance;
mod contingency;
mod correlation;
mod cox;
mod fallback;
mod finding;
mod means;
mod measure;
mod mic;
mod neighbours;
mod rank_tests;
mod variable;

pub(crate) use binning::quantile_bins;
pub(crate) use chance::information_level;
pub(crate) use contingency::Table;
pub use cox::{cox_tests, CoxTest, FollowUp};
pub use finding::{Finding, MarginalTest, Note};
pub use measure::{score, Measure, Strength};
pub(crate) use variable::{Coded, Variable};
