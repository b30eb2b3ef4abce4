//! Summaries of columns. Moments, co-moments, value counts and triangles merge, so
//! their rows may arrive in any number of chunks.

mod checksum;
mod comoments;
mod frequency;
mod key_index;
mod missing;
mod moments;
mod quantiles;
mod repeats;
mod row_keys;
mod triangle;
mod twins;
mod value_counts;

pub use checksum::{checksum, fingerprint};
pub(crate) use comoments::CoMoments;
pub use frequency::Frequencies;
pub use key_index::{first_equal, match_keys};
pub(crate) use missing::complete_by_block;
pub use missing::{complete_rows, incomplete_columns};
pub use moments::Moments;
pub(crate) use quantiles::quantiles;
pub use repeats::may_repeat;
pub use row_keys::row_keys;
pub(crate) use triangle::Triangle;
pub use twins::expected_twins;
pub use value_counts::{set_hash_bits, Bucket, Overflow, ValueCounts, Window};
