#' Folds that fit the data
#'
#' A fold learns from some rows and is tested on others. Its figures hold only for new rows that
#' relate to the training rows as its test rows do. The argument `folds` of [fit_pipeline()] and
#' [select_features()] takes a number of folds, or folds of your own.
#'
#' @section A number of folds:
#' The rows are dealt out at random, stratified by the response. With [groups][roles], each group
#' stays in one fold.
#'
#' With a [time][roles], the later half of the rows is cut into that many periods. Each is predicted
#' from all the rows before it, less any `gap`. Rows of one time are never parted. The earlier half
#' is never tested, so its held-out predictions are `NA`. More folds mean shorter periods, so choose
#' the number for which a period is as long as you will go without fitting again.
#'
#' @section Folds of your own:
#' These hold positions among the rows of the data, and can be:
#' * a list of each fold's held-out rows, as from `caret::createFolds()`;
#' * a list of pairs, each a list of `train` and `test` rows;
#' * a list of all the `train` rows and all the `test` rows, as from `caret::createTimeSlices()`;
#' * a set of splits or one split from rsample, or from a package that builds on it, such as
#'   spatialsample's blocks.
#'
#' A pipeline takes its figures, importance, calibration and intervals from such folds. A row that
#' is listed twice for training counts once. It is an error if a fold tests one of its training
#' rows, or has rows of one group on both sides.
#'
#' Slices of time tell only the folds about time. Give `time` as well, so that target encoding,
#' selection and tuning follow it. A fold that is given by its held-out rows then trains only on the
#' rows before them, and is skipped if there are none. A pair that trains on later rows than it
#' tests is an error.
#'
#' @name folds
#' @examples
#' set.seed(1)
#' days <- transform(airquality, date = as.Date(paste(1973, Month, Day, sep = "-")))
#' fit_pipeline(Temp ~ Ozone + Wind + Month, days, time = date, gap = 3)$performance
#'
#' by_month <- split(seq_len(nrow(days)), days$Month)
#' fit_pipeline(Temp ~ Ozone + Wind, days, folds = by_month)$performance
NULL
