#' Return preprocessed data to their original units
#'
#' Undoes the steps of [preProcess()], last first.
#'
#' Transformations, scaling, indicators, date parts and polynomial terms are undone exactly.
#' So are principal and independent components if all were kept; with fewer, the
#' result is the nearest reconstruction that they allow. Imputed values stay in
#' place, and removed columns do not return. `"binarize"`, `"poolRare"`, `"targetEncode"`,
#' `"lda"`, `"spatialSign"`, `"normalize"`, and `"function"` without an `inverse_func`,
#' discard information, and are an error that names the step. A value that a power
#' transformation can't have given becomes `NaN`, with a warning. A time in the hour that repeats
#' when summer time ends becomes `NA`, also with a warning.
#'
#' @param object The result of [preProcess()].
#' @param newdata A data frame or a matrix, as
#'   [predict()][predict.smelt_preprocess] returns it.
#' @returns `newdata` in the original units, with the training columns in their
#'   training order and any others after them.
#' @examples
#' steps <- preProcess(iris, c("BoxCox", "pca"), pcaComp = 4)
#' scores <- predict(steps, iris[1:3, ])
#' inverse_transform(steps, scores)
#' @export
inverse_transform <- function(object, newdata) {
  check_that(inherits(object, "smelt_preprocess"), object, "the result of preProcess()", "object")
  object <- unclass(open_for_prediction(object))
  check_invertible(object)
  table <- as_table(newdata)
  if (!table$is_named) {
    table$names <- output_names(object, table)
  }
  check_unique_names(table, c(object$columns, unlist(object$generated)))
  position_of <- function(names) {
    absent <- setdiff(names, table$names)
    if (length(absent) > 0) {
      stop_absent(absent, "newdata")
    }
    match(names, table$names)
  }
  numbers_of <- function(names) {
    numeric_frame(as_table(plain_table(table, position_of(names)), "newdata"))
  }

  consumed <- object$layout$consumed
  restored <- list()
  for (step in rev(object$steps[names(object$generated)])) {
    restored[step$columns] <- method_table[[step$method]]$restore(step, numbers_of(step$outputs))
  }
  restored <- restored[consumed]
  maps <- steps_in_role(object$steps, "map")
  mapped <- columns_of(maps)
  in_place <- setdiff(mapped, consumed)
  restored[in_place] <- numbers_of(in_place)$data
  restored[mapped] <- invert_columns(maps, restored[mapped], table$rows)

  kept <- setdiff(seq_along(table$names), position_of(unlist(object$generated)))
  result <- rebuild(newdata, kept, position_of(in_place), restored[in_place], restored[consumed])
  rebuild(result, order(match(c(table$names[kept], consumed), object$columns)))
}

check_invertible <- function(object) {
  obstacles <- unlist(lapply(object$steps, function(step) {
    obstacle <- method_table[[step$method]][["obstacle"]]
    if (!is.null(obstacle)) obstacle(step)
  }))
  lossy <- intersect(names(object$steps), c(methods_with("lossy"), names(obstacles)))
  if (length(lossy) > 0) {
    stop_object(c(
      "The {cli::qty(length(lossy))}step{?s} {.val {lossy}} can't be undone.",
      set_names(as.character(obstacles), rep("i", length(obstacles)))
    ))
  }
}

output_names <- function(object, table) {
  names <- c(setdiff(object$columns, gone_columns(object)), generated_names(object))
  check_same_width(table, list(width = length(names)))
  names
}

# The core's maps are undone in one pass. Any others came before them.
invert_columns <- function(maps, columns, rows) {
  in_core <- vapply(names(maps), runs_in_core, TRUE)
  steps <- lapply(rev(maps[in_core]), function(step) {
    slots <- positions_in(step$columns, names(columns))
    list(kind = "inverse", of = method_table[[step$method]]$core(step, slots))
  })
  restored <- transform_frame(frame_of_columns(columns, rows), steps, seq_along(columns))
  is_lost <- function(before, after) anyNA(after) && any(is.na(after) & !is.na(before))
  lost <- names(columns)[as.logical(Map(is_lost, columns, restored))]
  if (length(lost) > 0) {
    warn_smelt("{.field {lost}} {?has/have} values that no input gives, so they become NaN.")
  }
  columns[] <- restored
  for (step in rev(maps[!in_core])) {
    columns[step$columns] <- method_table[[step$method]]$invert(step, columns[step$columns])
  }
  columns
}
