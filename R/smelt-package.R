#' smelt: fast preprocessing, feature selection and random forests
#'
#' smelt takes a raw table to a model. It offers caret's [preProcess()] family
#' and the interface of [randomForest()] under their own names, and computes
#' them on a threaded Rust core. [differences-caret] and
#' [differences-randomForest] list where the results differ, and why, and [limits]
#' how large a job may be. [text-columns] says how numbers and dates in text are read.
#'
#' @section Options:
#' * `smelt.threads`: how many threads a job uses. The default is every core
#'   that the process may use. Jobs use at most 2 under `R CMD check`, and 1 in
#'   a forked child. In a socket worker or a mirai daemon the default is 1. The default also
#'   respects `OMP_THREAD_LIMIT` and `mc.cores`. Results obey
#'   [set.seed()] and are identical at any number of threads.
#' * `smelt.progress`: whether long jobs show a progress bar. The default is to
#'   show one in interactive use, but not while knitting.
#' * `smelt.max_bytes`: the largest result that may outgrow its input, such as a
#'   dense proximity matrix, indicator columns or polynomial terms. A larger one
#'   is refused before any work is done. The default is 8 GiB.
#'
#' smelt uses the widest vector instructions that the processor has. To compare them, set the
#' environment variable `SMELT_VECTORS` to `avx2` or `baseline` before R starts. Forests are
#' identical under all of them.
#'
#' @section Errors and warnings:
#' Every error has the class `smelt_error`, and one of `smelt_error_argument`,
#' `smelt_error_data`, `smelt_error_size`, `smelt_error_object` and, when Arrow,
#' Spark or a daemon fails, `smelt_error_engine`. Warnings have
#' the class `smelt_warning`. An unknown argument is never passed over in silence, and the
#' message names the argument that was probably meant.
#'
#' @section Beside caret and randomForest:
#' The package attached last supplies a shared name, so attach smelt last or
#' write `smelt::`. Each package's objects keep their own methods in either
#' order, and smelt's functions hand other packages' objects back to them.
#' [caret::train()] always calls caret's own `preProcess()`; smelt's [train()] does not.
#'
#' @keywords internal
#' @import rlang
#' @importFrom stats predict
#' @useDynLib smelt, .registration = TRUE
"_PACKAGE"
