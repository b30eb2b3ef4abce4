# Learning the column methods from a source.

survey_for_methods <- function(table, plan, options) {
  surveys <- lapply(method_table[intersect(names(method_table), names(plan))], `[[`, "first_pass")
  surveys <- surveys[lengths(plan[names(surveys)]) > 0]
  refused <- names(Filter(is.null, surveys))
  if (length(refused) > 0) {
    stop_needs_rows(cli::format_inline("The method {.val {refused[1]}}"))
  }
  asking <- function(need) names(Filter(function(survey) need %in% survey, surveys))
  of <- function(need) which(table$names %in% worked_columns(plan, asking(need)))
  outcome <- if (length(asking("outcome")) > 0) match(options$withheld$outcome, table$names)
  is_classes <- table$kinds[outcome] %in% categorical_kinds
  survey_table(
    table,
    measured = union(of("measured"), outcome[!is_classes]), counted = of("counted"),
    labelled = union(of("labelled"), outcome[is_classes]), glimpsed = options$offered_labels,
    room = 2 * options$numUnique
  )
}

quartiles <- c(0.25, 0.5, 0.75)

# As column_statistics(). Each power transformation takes a pass. They all keep the values'
# order, so quantiles are sought among the raw values during those same passes.
streamed_statistics <- function(frame, plan, settings) {
  stream <- frame$stream
  moments <- streamed_moments(frame)
  wanted <- quantile_places(moments[1, ], plan)
  search <- new_rank_search(stream, rep(frame$columns[wanted$column], 2), wanted$ranks)
  lambdas <- matrix(NA_real_, nrow(plan), 3, dimnames = list(NULL, planned_in_core[1:3]))
  lambdas[plan[, "invHyperbolicSine"], 1] <- 0
  ask <- function(kind, columns, ...) {
    steps <- power_steps(lambdas[columns, , drop = FALSE], settings)
    request <- list(kind = kind, columns = frame$columns[columns], steps = steps, ...)
    found <- scan_and_narrow(stream, search, request)
    search <<- found$search
    found$answer
  }
  if (any(plan[, "invHyperbolicSine"])) {
    moments[, plan[, 1]] <- ask("moments", which(plan[, 1]))
  }
  before_powers <- list(moments = moments, lambdas = lambdas)

  fits <- list()
  for (method in intersect(c("BoxCox", "YeoJohnson"), planned_in_core[colSums(plan) > 0])) {
    columns <- which(plan[, method])
    sums <- ask("power", columns, method = method, moments = moments[, columns])
    distinct <- lengths(lapply(stream$counts[frame$columns[columns]], `[[`, "count"))
    fits[[method]] <- run_core(
      rust_fit_power_sums, sums, method, moments[, columns], distinct, settings,
      task = "Fitting columns"
    )
    moments[, columns] <- fits[[method]]$moments
    lambdas[columns, method] <- fits[[method]]$lambda
  }
  while (is_searching(search)) {
    search <- scan_and_narrow(stream, search)$search
  }

  if (!is.null(fits$BoxCox)) {
    input <- call_core(rust_read_moments, before_powers$moments)
    found <- read_quantiles(search, wanted, before_powers$lambdas, settings)
    summary <- rbind(input$min, found[, 1], found[, 2], input$mean, found[, 3], input$max)
    fits$BoxCox$summary <- c(summary[, plan[, "BoxCox"]])
    fits$BoxCox$n <- as_count(input$count[plan[, "BoxCox"]])
  }
  found <- read_quantiles(search, wanted, lambdas, settings)
  quantiles <- list(
    lower = found[, 1], median = replace(found[, 2], !plan[, "median"], NA), upper = found[, 3]
  )
  c(call_core(rust_read_moments, moments), quantiles, fits)
}

# The `column` and `quartile` of each quantile that is needed, the two `ranks` that it lies
# between, and the `share` of the way from the first.
quantile_places <- function(count, plan) {
  is_wanted <- plan[, c("quartiles", "median", "quartiles"), drop = FALSE] | plan[, "BoxCox"]
  cells <- which(is_wanted & count > 0, arr.ind = TRUE)
  position <- 1 + quartiles[cells[, 2]] * (count[cells[, 1]] - 1)
  list(
    column = cells[, 1], quartile = cells[, 2], ranks = c(floor(position), ceiling(position)),
    share = position %% 1
  )
}

# A matrix of columns by quartiles, after the transformations in `lambdas`.
read_quantiles <- function(search, wanted, lambdas, settings) {
  result <- matrix(NA_real_, nrow(lambdas), length(quartiles))
  if (length(wanted$column) == 0) {
    return(result)
  }
  ends <- as_frame(as_table(matrix(search$low, 2, byrow = TRUE)))
  steps <- power_steps(lambdas[wanted$column, , drop = FALSE], settings)
  ends <- transform_frame(ends, steps, seq_along(wanted$column), as_matrix = TRUE)
  between <- (1 - wanted$share) * ends[1, ] + wanted$share * ends[2, ]
  values <- ifelse(ends[1, ] == ends[2, ], ends[1, ], between)
  replace(result, cbind(wanted$column, wanted$quartile), values)
}

# Steps for a matrix of slots by transformations, which is NA where one does not apply.
power_steps <- function(lambdas, settings) {
  Map(function(kind, index) {
    slots <- which(!is.na(lambdas[, index]))
    list(
      kind = kind, slots = slots, values = lambdas[slots, index],
      fudges = rep(settings$fudge, length(slots)), least = numeric(length(slots))
    )
  }, c("asinh", "box_cox", "yeo_johnson"), 1:3)
}
