# A test of ranks or of counts, with a strength as the score.

selector_srcf <- new_core_score(
  "srcf", "class",
  options = list(strength = "rfsc"),
  test = new_test(function(scale, target) c(scale == nominal_scale, TRUE), by_ranks = TRUE),
  score = function(task, options) {
    strength <- check_choice(options$strength, c("rfsc", "relative_entropy", "pairs"), "strength")
    on_doubt <- on_doubt_for(task)
    found <- sampled_by_weight(task, function(task) {
      core_scores(task, "srcf", strength = strength, on_doubt = on_doubt)
    })
    with_role_tests(found, task, "srcf")
  },
  order = function(found, task) {
    # Strengths are comparable only within one branch.
    is_mixed <- length(unique(task$scales[!is.na(found$score)])) > 1
    order(exp(found$log_p) >= significance, -if (is_mixed) found$excess else found$score)
  }
)
