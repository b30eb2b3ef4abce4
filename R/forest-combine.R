#' Pool forests, or add trees to one
#'
#' `combine()` joins forests into one. Predictors are matched by name, and levels
#' and classes by label. `grow()` adds trees by running the forest's call again.
#'
#' Forests grown on the same rows keep the out-of-bag results, importance and
#' dense proximity of one large forest. `grow()` also carries on the error curve
#' tree by tree. `combine()` has no data to do that with: past the first forest,
#' `err.rate`, `mse` and `rsq` are known at each forest's last tree, and `NA` between.
#'
#' Forests from different rows have no common out-of-bag results, and sparse
#' proximities can't be pooled. A message says what was dropped.
#'
#' @param ... For `combine()`, forests from [randomForest()]. For `grow()`, named
#'   arguments that replace those of the call, such as `data` when the original
#'   is out of reach. The rows must be the same.
#' @param x A forest from [randomForest()].
#' @param how.many A whole number of trees to add.
#' @returns A forest.
#' @examples
#' set.seed(1)
#' first <- randomForest(mpg ~ ., mtcars, ntree = 50)
#' second <- randomForest(mpg ~ ., mtcars, ntree = 50)
#' combine(first, second)
#' grow(first, 100)$ntree
#' @export
combine <- function(...) {
  forests <- list(...)
  if (!any(vapply(forests, is_forest, TRUE))) {
    return(hand_back("combine", if (length(forests) > 0) forests[[1]]))
  }
  pool_forests(lapply(unname(forests), check_forest, arg = "..."))
}

#' @rdname combine
#' @export
grow <- function(x, ...) {
  if (is_forest(x)) UseMethod("grow") else hand_back("grow", x)
}

#' @rdname combine
#' @export
#' @rawNamespace S3method(randomForest::grow, smelt_forest)
grow.smelt_forest <- function(x, how.many, ...) {
  env <- parent.frame()
  x <- open_object(x)
  check_out_of_bag_results(x)
  call <- x$call
  changes <- c(list(...), list(ntree = whole_size(how.many), mtry = x$mtry))
  check_all_named(names(changes))
  call[names(changes)] <- changes
  call[[1]] <- forest_job
  if (!is.null(x[["terms"]])) {
    call$formula <- stats::formula(x$terms)
    environment(call$formula) <- env
  }
  job <- rewording_errors(eval(call, env), function(error) {
    stop_smelt("object", c(
      "Can't run the forest's call again here.",
      i = "Pass what it lacks, as in {.code grow(forest, 100, data = train)}."
    ), emptyenv(), parent = error)
  })
  local_threads(job$num.threads)
  grown <- grow_job(job)
  more <- assemble_forest(job, grown)
  if (!same_rows(x, more)) {
    stop_data("The data in the forest's call are no longer those that it was grown on.")
  }
  pool_forests(list(x, more), grown$passes)
}

same_rows <- function(a, b) {
  values <- function(y) unname(if (is.factor(y)) as.character(y) else unclass(y))
  !is.null(a$smelt$labels) && identical(a$smelt$key, b$smelt$key) &&
    identical(values(a[["y"]]), values(b[["y"]]))
}

same_test <- function(a, b) {
  parts <- function(test) list(test$key, as.character(test$truth))
  !is.null(a$smelt$test) && identical(a[["event_times"]], b[["event_times"]]) &&
    identical(parts(a$smelt$test), parts(b$smelt$test))
}

# `passes` are those of the second of two forests, if its data are at hand.
pool_forests <- function(forests, passes = NULL) {
  first <- forests[[1]]
  shares <- function(same) all(vapply(forests, same, TRUE, a = first))
  pooled <- empty_forest(first$smelt$outcome)
  carried <- intersect(c("call", "mtry", "terms", "smelt"), names(first))
  pooled[carried] <- first[carried]
  pooled$ntree <- sum(vapply(forests, `[[`, 1, "ntree"))
  pooled <- pool_trees(align_labels(pooled, forests), forests)
  pooled <- pool_importance(pooled, forests)

  on_same_rows <- shares(same_rows)
  if (on_same_rows) {
    pooled$smelt$weightless <- Reduce(intersect, lapply(forests, function(x) x$smelt$weightless))
    pooled[c("y", "na.action")] <- list(first[["y"]], first[["na.action"]])
    if (is.factor(pooled[["y"]])) {
      levels(pooled$y) <- pooled$smelt$outcome$classes
    }
  } else {
    if (any(vapply(forests, is_corrected, TRUE))) {
      stop_object("Forests with {.arg corr.bias} or {.arg calibrate} must have the same rows.")
    }
    inform_smelt("The forests were grown on different rows, so out-of-bag results are dropped.")
    pooled$smelt[c("key", "labels", "leaves", "out_of_bag", "weightless")] <- NULL
    pooled$smelt[c("responses", "interval")] <- NULL
  }
  pooled$smelt$test <- if (shares(same_test)) first$smelt$test
  if (is.factor(pooled$smelt$test$truth)) {
    levels(pooled$smelt$test$truth) <- pooled$smelt$outcome$classes
  }
  pooled <- set_totals(pooled, list(
    oob = if (on_same_rows) pool_totals(pooled, forests, "oob", judged_response(pooled), passes),
    test = if (shares(same_test)) {
      pool_totals(pooled, forests, "test", pooled$smelt$test$truth, passes)
    }
  ))
  pooled <- if (on_same_rows) pool_by_row(pooled, forests) else pooled
  add_checksum(forest_kind(pooled)$finish(pooled))
}
