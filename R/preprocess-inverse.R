#' Return preprocessed data to their original units
#'
#' Undoes the steps of [preProcess()], last first.
#'
#' Transformations, scaling, indicators and polynomial terms are undone exactly.
#' So are principal and independent components if all were kept; with fewer, the
#' result is the nearest reconstruction that they allow. Imputed values stay in
#' place, and removed columns do not return. `"binarize"`, `"lda"`,
#' `"spatialSign"`, `"normalize"`, and `"function"` without an `inverse_func`,
#' discard information, and are an error that names the step.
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
  object <- open_for_prediction(object)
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

  consumed <- consumed_columns(object$method)
  restored <- list()
  for (method in rev(names(object$generated))) {
    inputs <- restore_inputs(object, method, numbers_of(object$generated[[method]]))
    restored[names(inputs)] <- inputs
  }
  restored <- restored[consumed]
  numeric <- worked_columns(object$method, numeric_methods)
  in_place <- setdiff(numeric, consumed)
  restored[in_place] <- numbers_of(in_place)$data
  restored[numeric] <- invert_columns(object, restored[numeric], table$rows)

  kept <- setdiff(seq_along(table$names), position_of(unlist(object$generated)))
  result <- rebuild(newdata, kept, position_of(in_place), restored[in_place], restored[consumed])
  rebuild(result, order(match(c(table$names[kept], consumed), object$columns)))
}

check_invertible <- function(object) {
  lossy <- c(methods_where("lossy"), if (is.null(object$inverse_func)) "function")
  lossy <- intersect(lossy, names(object$method))
  if (length(lossy) > 0) {
    stop_object(c(
      "The {cli::qty(length(lossy))}step{?s} {.val {lossy}} can't be undone.",
      i = if ("function" %in% lossy) "Give {.fn preProcess} an {.arg inverse_func}."
    ))
  }
}

output_names <- function(object, table) {
  gone <- c(object$method[["remove"]], consumed_columns(object$method))
  names <- c(setdiff(object$columns, gone), unlist(object$generated, use.names = FALSE))
  check_same_width(table, list(width = length(names)))
  names
}

# The columns from which `method` made those in `frame`.
restore_inputs <- function(object, method, frame) {
  columns <- object$method[[method]]
  restored <- switch(method,
    poly = frame$data[1 + seq_along(columns)],
    pca = unproject(frame, t(object$rotation * object$pca$scale), object$pca$center),
    ica = {
      loadings <- object$ica$K %*% object$ica$W
      unproject(frame, qr.solve(loadings, diag(length(columns)), tol = 0), object$ica$center)
    },
    oneHot = {
      levels <- one_hot_levels(object)
      indicators <- split(frame$data, factor(rep(columns, lengths(levels)), columns))
      kinds <- object$schema$kinds[match(columns, object$schema$names)]
      Map(decode_one_hot, indicators, levels, kinds, frame$rows)
    }
  )
  set_names(restored, columns)
}

unproject <- function(frame, loadings, center) {
  inputs <- seq_along(frame$columns)
  outputs <- length(inputs) + seq_along(center)
  steps <- list(
    list(kind = "project", slots = inputs, center = numeric(length(inputs)), loadings = loadings),
    list(kind = "center", slots = outputs, values = -center)
  )
  transform_frame(frame, steps, outputs)
}

invert_columns <- function(object, columns, rows) {
  steps <- pipeline_steps(object, names(columns), methods_before("knnImpute"))
  steps <- lapply(rev(steps), function(step) list(kind = "inverse", slots = step$slots, of = step))
  mapped <- match(object$method[["function"]], names(columns))
  columns[] <- transform_frame(frame_of_columns(columns, rows), steps, seq_along(columns))
  if (length(mapped) == 0) {
    return(columns)
  }
  table <- as_table(as_plain_frame(columns, rows))
  map_columns(table, mapped, object$inverse_func, "inverse_func")$data
}
