//! Scores of one column against a target, each on the rows that hold that column.

mod approximation;
mod binning;
mod chance;
mod contingency;
mod correlation;
mod cox;
mod cox_likelihood;
mod cox_shuffles;
mod finding;
mod margin;
mod means;
mod measure;
mod mic;
mod neighbours;
mod p_value;
mod permutation;
mod rank_tests;
mod replay;
mod roles;
mod shuffles;
mod tail;
mod variable;
mod weighted;

pub use binning::cut_at_quantiles;
pub(crate) use binning::{count_logs, quantile_bins};
pub(crate) use chance::{information_level, ChanceInformation};
pub(crate) use contingency::Table;
pub use cox::{cox_tests, CoxTest, FollowUp};
pub use finding::{Finding, MarginalTest, Note};
pub use measure::{score, Measure, Strength};
pub use p_value::Doubt;
pub(crate) use roles::squared_products;
pub use roles::{role_tests, Correlations, RoleTest, Roles};
pub(crate) use variable::{Coded, Variable};
pub use weighted::Coding;
