#' Size limits, and saved objects
#'
#' A job past one of these limits is refused before it starts, with an error of class
#' `smelt_error_size` (or `smelt_error_argument`, for an argument out of its range).
#'
#' | What | Limit |
#' |---|---|
#' | Rows in memory | 2,147,483,647, as in R. Arrow and Spark tables have none |
#' | A result that is larger than its input | `options(smelt.max_bytes)`, by default 8 GiB |
#' | Dense proximity, under that default | 32,768 rows. `proximity_top` has no such limit |
#' | One-hot columns or polynomial terms | 1 billion cells. Sparse [dummyVars()] has none |
#' | Columns under `"corr"` | 32,768, and 7,700 in Arrow or Spark |
#' | Polynomial terms | 1 million |
#' | Trees | 1 million. Trees times rows may be at most 20 billion |
#' | Variance inflation | 5,000 columns and levels |
#' | The score `"mic"` | 100,000 rows |
#' | Levels to encode or impute in Arrow or Spark | 100,000 a column |
#' | Distinct values to count exactly in Arrow or Spark | 67 million in all |
#'
#' The last two show only while the table is read. A fully grown tree takes up to 11 bytes a
#' row, and growing needs about as much memory again as the predictors.
#'
#' If memory runs out below these limits, the error is also a `smelt_error_size`. On Linux, smelt
#' watches the limits of containers and of job schedulers such as Slurm, and stops a job before the
#' system would end R. It can't do that for the vectors that R allocates itself. Under `ulimit -v`,
#' it starts only as many threads as there is room for. If R has no room left even to handle the
#' error, you see R's own "memory exhausted".
#'
#' @section Saved objects:
#' Fitted objects are plain R data with a `format_version`. After [saveRDS()] they open in any
#' later smelt, and an object from a newer one is refused. So is one in which a part that
#' prediction needs was removed, cut short or given another type. Fields that only report, such
#' as a forest's `votes` or `proximity`, may be removed to save space.
#' @name limits
NULL
