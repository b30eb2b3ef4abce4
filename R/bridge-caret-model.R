#' Preprocess and select inside caret's resampling
#'
#' Wraps a caret model so that [preProcess()] and then [select_features()] are learned on the
#' training rows of each resample, once, and applied to its held-out rows. Pass the result as
#' the `method` of [caret::train()] or of smelt's [train()].
#'
#' The `weights` and `groups` of `train()` reach both steps. As in caret, though, preprocessing by
#' caret's own methods alone counts each row once, unless its weight is about zero. Keep a group's
#' rows in one resample, as `caret::groupKFold()` does.
#'
#' New data are matched to the training columns by name. Random steps take their seed from the
#' state of R's stream when the model is wrapped, and leave the stream as it is.
#'
#' @param method A string, the name of a caret model, where `"rf"` is [caret_forest()]. Or a
#'   model list.
#' @param preProcess `NULL`, or the `method` of [preProcess()].
#' @param select `NULL`; a string, the `method` of [select_features()]; a list of its
#'   arguments; or a function of `x` and `y` that returns a selection or column names.
#' @param ... Further arguments of [preProcess()]. caret does not pass `preProcOptions` to a
#'   model, so give them here.
#' @returns A caret model list. The attribute `smelt` of the fitted `finalModel` holds the
#'   `preprocess` and the `selection` that were learned on all rows.
#' @examplesIf requireNamespace("caret", quietly = TRUE)
#' model <- caret_model("lm", "YeoJohnson", select = list(method = "mrmr", k = 3))
#' set.seed(1)
#' fit <- caret::train(mpg ~ ., mtcars, model, trControl = caret::trainControl("cv", 4))
#' attr(fit$finalModel, "smelt")$selection
#' @export
caret_model <- function(method, preProcess = NULL, select = NULL, ...) {
  check_package("caret", "A caret model")
  steps <- list(preProcess = preProcess, select = select, options = list(...))
  steps <- self_contained(check_stages(steps))
  seed <- keeping_stream(sample.int(.Machine$integer.max, 1))
  name <- if (is_string(method)) paste0("smelt_", method)
  wrap_model(c(list(model = as_caret_model(method), name = name, seed = seed), steps))
}

as_caret_model <- function(method) {
  if (is.list(method)) {
    return(check_that(is.function(method$fit), method, "a caret model", "method"))
  }
  if (identical(method, "rf")) {
    return(caret_forest())
  }
  # caret reads them all from a file each time.
  models <- process$caret_models <- process$caret_models %||% caret::getModelInfo()
  check_that(is_string(method, names(models)), method, "the name of a caret model", "method")
  duplicate(models[[method]])
}

# The functions close over `spec` alone, so they reach parallel workers and hold no data.
wrap_model <- function(spec) {
  model <- spec$model
  spec$cache <- new.env(parent = emptyenv())
  wrappers <- list(
    grid = function(x, y, ...) {
      # caret prepares the data for the default grid only if there are several parameters.
      if (!is.null(spec$select) || nrow(spec$model$parameters) > 1) {
        x <- learn_steps(grid_spec(spec), x, y)$x
      }
      spec$model$grid(x = x, y = y, ...)
    },
    fit = function(x, y, wts, param, lev, last, classProbs, ...) {
      settings <- list(param = param, lev = lev, last = last, classProbs = classProbs)
      fit_wrapped(spec, x, y, wts, c(settings, list(...)))
    },
    predict = function(modelFit, newdata, ...) {
      spec$model$predict(inner_fit(modelFit), apply_steps(modelFit, newdata), ...)
    },
    prob = function(modelFit, newdata, ...) {
      spec$model$prob(inner_fit(modelFit), apply_steps(modelFit, newdata), ...)
    },
    oob = function(x) {
      check_out_of_bag(spec)
      spec$model$oob(x)
    },
    varImp = function(object, ...) spec$model$varImp(inner_fit(object), ...),
    predictors = function(x, ...) spec$model$predictors(inner_fit(x), ...),
    trim = function(x) `attr<-`(spec$model$trim(x), "smelt", attr(x, "smelt"))
  )
  present <- Filter(function(name) !is.null(model[[name]]), names(wrappers))
  model[present] <- wrappers[present]
  steps <- c(method_names(spec$preProcess), if (!is.null(spec$select)) "feature selection")
  if (length(steps) > 0 && !isTRUE(spec$is_native)) {
    model$label <- paste0(model$label, ", after ", toString(steps))
  }
  model$method <- model$method %||% spec$name %||% "smelt_model"
  model$smelt <- spec
  model
}

# The classes are sampled before the steps or after them, as `spec$sampling$first` says.
fit_wrapped <- function(spec, x, y, wts, arguments) {
  is_ours <- identical(spec$model$method, "smelt_forest")
  # Another package's model has its own arguments, but the groups are for the steps.
  is_role <- names2(arguments) %in% c("groups", if (is_ours) names(role_readers)) |
    (is_ours & is_row_argument(arguments))
  roles <- if (any(is_role)) resampled_arguments(arguments[is_role], wts) else list(weights = wts)
  names(roles) <- full_forest_names(names(roles))
  roles <- read_roles(roles, NROW(y), as_table(x))
  arguments <- arguments[!is_role]
  sample <- function(x, y) sample_classes(spec$sampling$func, x, y, length(roles) > 0)
  if (isTRUE(spec$sampling$first)) {
    data <- sample(x, y)
    sampled <- list(x = data$x, y = data$y, roles = role_rows(roles, data$rows))
    learned <- learn_once(spec, sampled, arguments$last)
    data$x <- learned$x
  } else {
    learned <- learn_once(spec, list(x = x, y = y, roles = roles), arguments$last)
    data <- sample(learned$x, y)
  }
  if (is_ours) {
    arguments <- c(arguments, roles, list(.sampled = data$rows %||% seq_len(NROW(y))))
  } else if (!is.null(data$rows)) {
    wts <- wts[data$rows]
  }
  fit_model <- function(...) spec$model$fit(x = data$x, y = data$y, wts = wts, ...)
  `attr<-`(do.call(fit_model, arguments, quote = TRUE), "smelt", learned$record)
}

check_out_of_bag <- function(spec) {
  steps <- c(
    supervised_stages(spec),
    if (!is.null(spec$sampling) && !identical(spec$sampling$name, "down")) "sampling"
  )
  if (length(steps) > 0) {
    stop_argument(
      c(
        "Out-of-bag results would be too good, as {.val {steps}} {?has/have} already used the
        outcomes of the out-of-bag rows.",
        i = "Resample in another way, such as {.code trainControl(\"cv\")}."
      ),
      arg = "trControl"
    )
  }
}

# For the grid, caret passes on only a few of the options.
grid_spec <- function(spec) {
  if (is.null(spec$select)) {
    spec$options[c("pcaComp", "freqCut", "uniqueCut", "cutoff")] <- NULL
  }
  spec
}

# caret fits every candidate to one resample before the next, so the latest is enough to keep.
learn_once <- function(spec, data, last) {
  cache <- spec$cache %||% new.env()
  if (!identical(data, cache$rows)) {
    cache$learned <- learn_steps(spec, data$x, data$y, data$roles)
    cache$rows <- data
  }
  on.exit(if (last) rm(list = ls(cache), envir = cache))
  cache$learned
}

learn_steps <- function(spec, x, y, roles = list()) {
  weights <- roles[["weights"]]
  # caret's own methods give caret's answers, in which every row that has a weight counts once.
  if (!is.null(weights) && all(method_names(spec$preProcess) %in% methods_with("caret"))) {
    weights <- as.double(seq_along(weights) %in% counted_rows(seq_along(weights), weights))
  }
  keeping_stream({
    set.seed(spec$seed)
    learn_stages(spec, list(x = x, y = y, roles = roles), weights)
  })
}

apply_steps <- function(fit, newdata) {
  if (!is.null(newdata)) apply_stages(attr(fit, "smelt"), newdata)
}

# caret records the raw columns in a fit, but the model's own code expects those it saw.
inner_fit <- function(fit) {
  if (is.list(fit) && !isS4(fit)) {
    fit$xNames <- attr(fit, "smelt")$names
  }
  fit
}
