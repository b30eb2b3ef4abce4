# Learning the column methods from a source.

first_pass_for_methods <- function(table, plan, options) {
  needs <- lapply(method_table[intersect(names(method_table), names(plan))], `[[`, "first_pass")
  needs <- needs[lengths(plan[names(needs)]) > 0]
  refused <- names(Filter(is.null, needs))
  if (length(refused) > 0) {
    stop_needs_rows(cli::format_inline("The method {.val {refused[1]}}"))
  }
  is_grouped <- !is.null(options$withheld$groups)
  for (name in if (is_grouped) planned_among(plan, methods_with("cross_fitted"))) {
    stop_needs_rows(cli::format_inline("With {.arg groups}, the method {.val {name}}"))
  }
  asking <- function(need) names(Filter(function(own) need %in% own, needs))
  of <- function(need) which(table$names %in% worked_columns(plan, asking(need)))
  outcome <- if (length(asking("outcome")) > 0) match(options$withheld$outcome, table$names)
  is_classes <- table$kinds[outcome] %in% categorical_kinds
  first_pass(
    table,
    measured = union(of("measured"), outcome[!is_classes]), counted = of("counted"),
    labelled = union(of("labelled"), outcome[is_classes]), sampled = options$offered_labels,
    room = 2 * options$numUnique
  )
}

quartiles <- c(0.25, 0.5, 0.75)

# As column_statistics(). Each power transformation takes a pass. They all keep the values'
# order, so quantiles are sought among the raw values during those same passes.
streamed_statistics <- function(frame, plan, settings) {
  moments <- streamed_moments(frame)
  described <- intersect(names(plan$powers), methods_with("describes_input"))
  wanted <- quantile_places(moments[1, ], plan, described)
  search <- new_rank_search(frame$stream, rep(frame$columns[wanted$column], 2), wanted$ranks)
  state <- list(moments = moments, lambdas = list(), search = search)
  before <- fits <- list()
  for (method in names(plan$powers)) {
    before[[method]] <- state
    state <- streamed_power(state, frame, method, plan$powers[[method]], settings)
    fits[method] <- list(state$fit)
  }
  while (is_searching(state$search)) {
    state$search <- scan_and_narrow(frame$stream, state$search)$search
  }
  quartiles_at <- function(stage) read_quantiles(state$search, wanted, stage, settings)
  for (method in described) {
    input <- describe_input(before[[method]], quartiles_at, plan$powers[[method]]$wanted)
    fits[[method]][names(input)] <- input
  }
  found <- quartiles_at(state)
  c(call_core(rust_read_moments, state$moments), list(
    lower = found[, 1], median = replace(found[, 2], !plan$median, NA), upper = found[, 3],
    powers = fits
  ))
}

# The `state` after one more `power`: the columns' `moments`, each power's `lambdas`, which are NA
# where it does not apply, the `search` for quantiles, and the `fit` of this one.
streamed_power <- function(state, frame, method, power, settings) {
  columns <- which(power$wanted)
  lambdas <- rep(NA_real_, length(power$wanted))
  moments <- state$moments[, columns]
  has_lambda <- !is.null(stated("fit")[[method]])
  state$lambdas[[power$kind]] <- if (has_lambda) lambdas else replace(lambdas, columns, 0)
  found <- scan_and_narrow(frame$stream, state$search, list(
    kind = if (has_lambda) "power" else "moments", columns = frame$columns[columns],
    steps = power_steps(state$lambdas, columns, settings), method = power$kind, moments = moments
  ))
  state$search <- found$search
  if (has_lambda) {
    distinct <- lengths(lapply(frame$stream$counts[frame$columns[columns]], `[[`, "count"))
    state$fit <- run_core(
      rust_fit_power_sums, found$answer, power$kind, moments, distinct, settings,
      task = "Fitting columns"
    )
    state$lambdas[[power$kind]][columns] <- state$fit$lambda
  }
  state$moments[, columns] <- if (has_lambda) state$fit$moments else found$answer %||% numeric()
  state
}

# The `summary` and the count `n` of some `columns` at a `stage` of their transformation.
describe_input <- function(stage, quartiles_at, columns) {
  input <- call_core(rust_read_moments, stage$moments)
  found <- quartiles_at(stage)
  summary <- rbind(input$min, found[, 1], found[, 2], input$mean, found[, 3], input$max)
  list(summary = c(summary[, columns]), n = as_count(input$count[columns]))
}

# The `column` and `quartile` of each quantile that is needed, the two `ranks` that it lies
# between, and the `share` of the way from the first.
quantile_places <- function(count, plan, described) {
  is_wanted <- cbind(plan$quartiles, plan$median, plan$quartiles)
  for (power in plan$powers[described]) {
    is_wanted <- is_wanted | power$wanted
  }
  cells <- which(is_wanted & count > 0, arr.ind = TRUE)
  position <- 1 + quartiles[cells[, 2]] * (count[cells[, 1]] - 1)
  list(
    column = cells[, 1], quartile = cells[, 2], ranks = c(floor(position), ceiling(position)),
    share = position %% 1
  )
}

# A matrix of columns by quartiles, at a `stage` of their transformation.
read_quantiles <- function(search, wanted, stage, settings) {
  result <- matrix(NA_real_, ncol(stage$moments), length(quartiles))
  if (length(wanted$column) == 0) {
    return(result)
  }
  ends <- as_frame(as_table(matrix(search$low, 2, byrow = TRUE)))
  steps <- power_steps(stage$lambdas, wanted$column, settings)
  ends <- transform_frame(ends, steps, seq_along(wanted$column), as_matrix = TRUE)
  between <- (1 - wanted$share) * ends[1, ] + wanted$share * ends[2, ]
  values <- ifelse(ends[1, ] == ends[2, ], ends[1, ], between)
  replace(result, cbind(wanted$column, wanted$quartile), values)
}

# The core's steps for a frame of some `columns`.
power_steps <- function(lambdas, columns, settings) {
  Map(function(kind, values) {
    slots <- which(!is.na(values))
    list(
      kind = kind, slots = slots, values = values[slots],
      fudges = rep(settings$fudge, length(slots)), least = numeric(length(slots))
    )
  }, names(lambdas), lapply(lambdas, `[`, columns))
}
