# Searches that add the best feature in turn, given those that they have.

# Each addition is compared with every column that is left.
max_default_additions <- 100

# Without a `count`, only the columns that `are_needed(task, columns)` are open to the search.
search_forward <- function(task, columns, count, criterion, are_needed, bins = NULL) {
  bins <- bins %||% max(min(ceiling(length(task$y)^(1 / 3)), 10), 2)
  bins <- as.integer(check_count(bins, 2))
  is_open <- if (is.null(count) || has_roles(task)) {
    are_needed(task, columns)
  } else if (criterion == "jmi") {
    # Its sum is hardly lower for a copy than for a weak column.
    !is_copy(task, columns)
  } else {
    rep(TRUE, length(columns))
  }
  count <- count %||% min(sum(is_open), max_default_additions)
  add <- function(candidates, count) {
    if (count > 0) {
      found <- run_task(
        rust_forward, repeated_by_weight(task), columns[candidates], criterion, as.integer(count),
        bins,
        title = "Searching features"
      )
      replace(found, "column", list(candidates[found$column]))
    }
  }
  # The criteria allow for chance among independent rows of equal weight. Where the rows are not
  # such, a column that is not needed could win, so it only fills up the count.
  first <- min(count, sum(is_open))
  found <- list(add(which(is_open), first), add(which(!is_open), count - first))
  part <- function(name) as.double(unlist(lapply(found, `[[`, name)))
  fill <- function(name) replace(rep(NA_real_, length(columns)), part("column"), part(name))
  list(score = fill("value"), excess = fill("excess"), order = part("column"), is_open = is_open)
}

keep_open <- function(found, task, columns, options) {
  drop_unneeded(found$is_open)
}

information_selector <- function(criterion, are_needed) {
  new_selector(
    outcomes = c("numeric", "class"),
    options = list(bins = NULL),
    search = function(task, columns, count, options) {
      search_forward(task, columns, count, criterion, are_needed, options$bins)
    },
    stop_rule = keep_open
  )
}

# Its relevance is that of one column at a time.
selector_mrmr <- information_selector("mrmr", function(task, columns) {
  is_needed(task, columns, link = "curved", together = NULL)
})

selector_jmi <- information_selector("jmi", is_needed_in_any_way)

selector_fisher_subset <- new_selector(
  outcomes = c("numeric", "class"),
  model = "linear",
  search = function(task, columns, count, options) {
    check_linear_size(task, columns)
    search_forward(task, columns, count, "fisher_subset", is_needed)
  },
  stop_rule = keep_open
)
