# The options of preProcess().

# Those that a fit keeps.
kept_options <- c(
  "thresh", "pcaComp", "k", "knnSummary", "rangeBounds", "threshold", "degree", "func",
  "inverse_func", "unseen"
)

option_names <- c(
  kept_options, "na.remove", "fudge", "numUnique", "freqCut", "uniqueCut", "cutoff", "pca_scale",
  "knn_scale", "ntree", "smoothing", "rare_share", "date_parts"
)

# The options among the `arguments` of preProcess(). Only those `given` need checking.
read_options <- function(given, arguments) {
  options <- duplicate(default_options)
  for (name in given[given %in% option_names]) {
    options[name] <- list(duplicate(check_option(arguments[[name]], name)))
  }
  # They are copied together, as they may share variables.
  functions <- c("knnSummary", "func", "inverse_func")
  if (any(given %in% functions)) {
    options[functions] <- self_contained(options[functions])
  }
  options
}

# The methods that read `func` and the cutoffs check those.
check_option <- function(x, arg) {
  switch(arg,
    thresh = , fudge = , rare_share = check_number(x, 0, arg = arg),
    na.remove = , pca_scale = , knn_scale = check_flag(x, arg),
    pcaComp = check_components(x),
    k = check_count(x, arg = arg),
    numUnique = check_count(x, 0, arg = arg),
    degree = check_count(x, max = 100, arg = arg),
    ntree = check_count(x, max = 1e6, arg = arg),
    threshold = check_number(x, arg = arg),
    smoothing = if (!is.null(x)) check_number(x, 0, arg = arg),
    rangeBounds = check_interval(x, arg),
    unseen = check_choice(x, unseen_rules, arg),
    date_parts = check_date_parts(x %||% default_date_parts),
    knnSummary = as_named_function(x, arg),
    inverse_func = if (!is.null(x)) check_function(x, arg),
    x
  )
}

# Names the options, among those `given`, that were set for none of the methods.
warn_unread_options <- function(method, given, arguments) {
  for (name in given[given %in% method_options]) {
    is_read <- name %in% unlist(stated("options")[method_names(method)])
    if (!is_read && !identical(arguments[[name]], formals(preProcess)[[name]])) {
      warn_smelt("Ignoring {.arg {name}}, which none of the methods reads.", "smelt_warning_unread")
    }
  }
}
