# Arguments that a function does not have, which reach it through its dots.

# What ranger, parsnip and other packages call our arguments.
other_names <- c(
  num.trees = "ntree", n.trees = "ntree", trees = "ntree", n.estimators = "ntree",
  min.node.size = "nodesize", min.n = "nodesize", min.bucket = "minbucket",
  max.features = "mtry", case.weights = "weights",
  sample.fraction = "sampsize", write.forest = "keep.forest", quantreg = "keep_quantiles",
  local.importance = "localImp", verbose = "do.trace", max.depth = "max_depth",
  n.jobs = "num.threads", newdata = "data"
)

# Other packages' arguments whose job is done in another way.
other_ways <- c(
  class.weights = "{.arg classwt} takes priors: give it {.code class.weights * table(y)}.",
  seed = "Call {.fn set.seed} first instead.",
  probability = "Every forest of classes gives probabilities, with {.code type = \"prob\"}.",
  na.rm = "To leave out incomplete rows, use {.code na.action = na.omit} with a formula."
)

# The known name that `name` is probably a misspelling of, if any.
nearest_name <- function(name, known) {
  distances <- utils::adist(name, known, ignore.case = TRUE)
  # "na.rm" is two edits from "nPerm", so punctuation must match in a name that short.
  is_long <- nchar(known) > 4 & nchar(gsub("[._]", "", name, useBytes = TRUE), "bytes") > 4
  is_near <- distances <= (nchar(known) > 2) + is_long
  known[is_near][which.min(distances[is_near])]
}

meant_name <- function(name, known) {
  ours <- other_names[chartr("_", ".", name)]
  if (ours %in% known) unname(ours) else nearest_name(name, known)
}

# For predictions, and for the functions that are smelt's own. A misspelling there would change the
# result unnoticed, so it is an error.
check_dots <- function(..., .known = names(formals(sys.function(sys.parent())))) {
  if (...length() > 0) {
    check_unknown(...names() %||% character(...length()), setdiff(.known, "..."))
  }
}

# For the functions that caret and randomForest have too. They accept any argument, so scripts
# that carry a wrong one must keep running.
ignore_dots <- function(..., .known = names(formals(sys.function(sys.parent())))) {
  if (...length() > 0) {
    warn_unknown(...names() %||% character(...length()), setdiff(.known, "..."))
  }
}

# For reports on a model's training rows, which any argument might have been meant to change.
refuse_dots <- function(..., .known = names(formals(sys.function(sys.parent())))) {
  if (...length() == 0) {
    return(invisible())
  }
  given <- ...names() %||% character(...length())
  check_all_named(given)
  meant <- meant_name(given[1], setdiff(.known, "..."))
  is_for_predict <- length(nearest_name(given[1], names(formals(predict.smelt_forest)))) > 0
  advice <- if (length(meant) > 0) {
    "Did you mean {.arg {meant}}?"
  } else if (is_for_predict) {
    "See {.fn predict}."
  }
  stop_argument(c("There is no argument {.arg {given[1]}}.", i = advice), arg = given[1])
}

check_unknown <- function(given, known) {
  check_all_named(given)
  for (name in given) {
    meant <- meant_name(name, known)
    if (length(meant) > 0) {
      stop_argument(
        c("There is no argument {.arg {name}}.", i = "Did you mean {.arg {meant}}?"),
        arg = name
      )
    }
  }
  warn_unknown(given, known)
}

warn_unknown <- function(given, known) {
  check_all_named(given)
  for (name in given) {
    meant <- meant_name(name, known)
    way <- other_ways[chartr("_", ".", name)]
    advice <- if (length(meant) > 0) {
      "Did you mean {.arg {meant}}?"
    } else if ("ntree" %in% known && !is.na(way)) {
      unname(way)
    }
    warn_smelt(c("Ignoring the unknown argument {.arg {name}}.", i = advice))
  }
}

check_all_named <- function(given) {
  if (any(is.na(given) | !nzchar(given))) {
    stop_argument("There are more unnamed arguments than the function takes.", arg = "...")
  }
}
