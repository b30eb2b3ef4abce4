# From the arguments of randomForest() to a job: its rows, its outcome and its settings.

# `args` is the environment of the call.
new_job <- function(args, ...) {
  ignore_dots(..., .known = names(formals(randomForest.default)))
  table <- as_columns_table(args$x, "x")
  check_has_rows(table)
  check_unique_names(table)
  response <- if (!is.null(args$y)) read_response(args$y, table$rows, allow_survival = TRUE)
  y <- response$values
  table <- with_dates(predictor_table(args$x, y, table))
  if (length(table$names) == 0) {
    stop_data("There are no predictors.")
  }
  options <- list(
    classwt = args$classwt, cutoff = args$cutoff,
    norm.votes = check_flag(args$norm.votes, "norm.votes")
  )
  outcome <- new_outcome(response, options)
  sampling <- new_sampling(
    y, table$rows, args$replace, args$sampsize, args$strata, args$weights, args$groups
  )
  settings <- c(
    tree_settings(outcome, table, args), importance_settings(outcome, args),
    proximity_settings(args$proximity %||% (is.null(y) || !is.null(args$proximity_top)), args),
    daemon_settings(args$daemons), result_settings(outcome, args)
  )
  if (!is_bool(args$do.trace)) {
    check_count(args$do.trace, 0, arg = "do.trace")
  }
  check_that(is.null(args$ytest) || !is.null(args$xtest), NULL, "given along with ytest", "xtest")
  training <- training_rows(table, args$x, y)
  has_test <- check_feature(outcome, "xtest", !is.null(args$xtest))
  list(
    training = training, test = if (has_test) test_rows(args$xtest, args$ytest, training, outcome),
    outcome = outcome, sampling = sampling, settings = settings, do.trace = args$do.trace,
    num.threads = args$num.threads,
    given = names(Filter(Negate(is.null), mget(c("mtry", "nodesize", "sampsize"), args)))
  )
}

forest_call <- function(call) {
  call[[1]] <- quote(randomForest)
  slim_call(call)
}

# As in randomForest, sizes are often computed, so fractions are accepted.
whole_size <- function(x, arg = caller_arg(x)) {
  floor(min(check_number(x, 1, arg = arg), .Machine$integer.max))
}

tree_settings <- function(outcome, table, args) {
  width <- length(table$names)
  defaults <- kind_of(outcome)$defaults(width)
  mtry <- args$mtry %||% max(floor(defaults$mtry), 1)
  valid_mtry <- min(max(round(check_number(mtry)), 1), width)
  if (mtry < 1 || mtry > width) {
    warn_smelt("{.arg mtry} must be from 1 to {width}, so it becomes {valid_mtry}.")
  }
  nodesize <- check_number(args$nodesize %||% defaults$nodesize, 0, arg = "nodesize")
  splitrule <- check_choice(args$splitrule, c("gini", "entropy"), "splitrule")
  c(node_settings(outcome, whole_size(max(nodesize, 1))), list(
    first_tree = NULL, ranks = NULL, ntree = floor(check_number(args$ntree, 1, 1e6, "ntree")),
    mtry = valid_mtry, minbucket = check_count(args$minbucket, arg = "minbucket"),
    maxnodes = if (!is.null(args$maxnodes)) whole_size(args$maxnodes, "maxnodes"),
    max_depth = if (!is.null(args$max_depth)) check_count(args$max_depth, arg = "max_depth"),
    splitrule = splitrule, monotone = monotone_signs(args$monotone, outcome, table, splitrule)
  ))
}

node_settings <- function(outcome, nodesize) {
  counts_draws <- kind_of(outcome)$defaults(1)$counts_draws
  list(
    nodesize = nodesize, leaf_rows = if (counts_draws) 1 else nodesize,
    leaf_draws = if (counts_draws) nodesize else 0
  )
}

# A sign for each column, for the mean or for the core's second class. Empty without constraints.
monotone_signs <- function(monotone, outcome, table, splitrule) {
  if (!check_feature(outcome, "monotone", length(monotone) > 0)) {
    return(numeric())
  }
  names <- names(monotone) %||% table$names
  ok <- is.numeric(monotone) && all(monotone %in% -1:1) && length(names) == length(monotone) &&
    anyDuplicated(names) == 0
  check_that(ok, monotone, "1, -1 or 0, by the name of each predictor", "monotone")
  columns <- match(names, table$names)
  if (anyNA(columns)) {
    stop_absent(names[is.na(columns)], "x")
  }
  unordered <- names[table$kinds[columns] %in% c("factor", "text") & monotone != 0]
  if (length(unordered) > 0) {
    stop_data("{.field {unordered}} {?has/have} no order to be monotone in.", column = unordered)
  }
  if (!is.null(outcome[["classes"]])) {
    if (length(outcome$class_weights) != 2 || splitrule != "gini") {
      stop_argument("{.arg monotone} needs two classes, and the Gini rule.", arg = "monotone")
    }
    monotone <- monotone * sign(outcome$order[2] - outcome$order[1])
  }
  replace(numeric(length(table$names)), columns, monotone)
}

importance_settings <- function(outcome, args) {
  repeats <- check_count(args$nPerm, arg = "nPerm")
  is_local <- check_feature(outcome, "localImp", check_flag(args$localImp, "localImp"))
  permutes <- check_flag(args$importance, "importance") || is_local
  list(
    permutations = permutes * if (has_feature(outcome, "nPerm")) repeats else 1,
    localImp = is_local,
    oob_impurity = check_feature(outcome, "debias", check_flag(args$debias, "debias"))
  )
}

proximity_settings <- function(proximity, args) {
  list(
    proximity = check_flag(proximity), oob.prox = check_flag(args$oob.prox, "oob.prox"),
    top = check_proximity_top(args$proximity_top)
  )
}

check_proximity_top <- function(proximity_top) {
  if (!is.null(proximity_top)) {
    check_package("Matrix", "A sparse proximity")
    check_count(proximity_top)
  }
}

# As in randomForest, `corr.bias` is passed over where it does not apply.
result_settings <- function(outcome, args) {
  flag <- function(name) check_flag(args[[name]], name)
  has_quantiles <- check_feature(outcome, "keep_quantiles", flag("keep_quantiles"))
  list(
    keep.forest = flag("keep.forest"), keep.inbag = flag("keep.inbag"),
    corr.bias = flag("corr.bias") && has_feature(outcome, "corr.bias"),
    calibrate = check_feature(outcome, "calibrate", flag("calibrate")),
    keeps_leaves = has_quantiles || kind_of(outcome)$keeps_leaves
  )
}
