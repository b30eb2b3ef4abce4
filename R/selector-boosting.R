# The gains of gradient-boosted trees.

# For the choice of a split point, and for a level of about 5%.
boosting_margin <- 6

selector_boosting <- new_selector(
  outcomes = c("numeric", "class"),
  options = list(rounds = 100, depth = 3, rate = 0.1),
  search = function(task, columns, count, options) {
    task <- with_steady_target(task)
    extra <- list(normal_scores = isTRUE(task$is_transformed))
    task <- repeated_by_weight(task)
    check_class_size(task)
    settings <- list(
      rounds = check_count(options$rounds, max = 1e6, arg = "rounds"),
      depth = check_count(options$depth, arg = "depth"),
      rate = check_number(options$rate, 0, 1, "rate"), seed = draw_seed(),
      groups = task$roles$groups %||% seq_along(task$y)
    )
    gains <- run_task(rust_boosting, task, columns, settings, title = "Boosting trees")
    # The best of p columns of noise gains about 2 log(p) residual variances.
    excess <- gains$out_of_bag - boosting_margin - 2 * log(length(columns))
    list(
      score = gains$shares, excess = excess, extra = extra,
      excluded = ifelse(gains$shares > 0 | excess > 0, NA, "never split on")
    )
  },
  stop_rule = function(found, task, columns, options) {
    # The margin is that of independent rows of equal weight.
    is_linked <- !has_roles(task)
    if (!is_linked) {
      is_linked <- is_discovery(marginal_test(task))[columns] | is_needed_in_any_way(task, columns)
    }
    drop_unless(found$excess > 0 & is_linked)
  }
)
