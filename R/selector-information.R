# What a column tells about the target, by information theory.

selector_info_gain <- new_core_score("info_gain")

selector_gain_ratio <- new_core_score("gain_ratio")

selector_mdl <- new_core_score("mdl")

selector_mutual_info <- new_core_score("mutual_info")

# The time grows with almost the square of the rows.
max_mic_rows <- 1e5

selector_mic <- new_core_score("mic", score = function(task, options) {
  if (task$table$rows > max_mic_rows) {
    stop_size(c(
      "{.val mic} takes at most {format(max_mic_rows, big.mark = ',', scientific = FALSE)} rows.",
      i = "Score a sample of the rows, or use {.val mutual_info}."
    ))
  }
  with_roles(task, function(task) core_scores(task, "mic"))
})
