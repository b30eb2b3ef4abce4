test_that("warnings are worded as cli would word them", {
  withr::local_options(cli.num_colors = 1, cli.width = Inf)
  templates <- c(
    "{.field {x}} {?has/have} zero variance, and {word}.",
    "{count} row{?s} {?was/were} drawn, and take{?s/} the
      training means.",
    "There {?is/are} {.field {x}}.",
    "{.or {.val {x}}} in {.arg {word}}, not {.arg data} or {.or {x}}.",
    "{count} time{?s} of {.field {word}} {cli::qty(count)}become{?s/} {.code f(a, \"b\")}.",
    "{.val {x}}: {?no level/a level/levels}; {.val conditionalX}, {.val {count}}, {.fn predict}.",
    "{.field {c(x, word)[1]}} is a {.cls {c('a', 'b')}}, and {.code {word} = TRUE}.",
    "Nothing to fill in."
  )
  word <- "plain"
  for (count in c(1, 2, 3, 20, 21, 40)) {
    x <- paste0("col\u00e9", seq_len(count))
    expected <- vapply(templates, cli::format_inline, "", .envir = environment(), USE.NAMES = FALSE)
    expect_identical(fill_templates(templates, environment()), gsub("\\s+", " ", expected))
  }
})

test_that("a user's text in a warning stays text", {
  name <- c("{stop('run')}", "{?a/b} \\1 %s", "caf\xe9")
  warning <- catch_cnd(warn_smelt(c("{.field {name}} {?is/are} odd.", i = "See {.val {name[1]}}.")))
  expect_s3_class(warning, "smelt_warning")
  message <- conditionMessage(warning)
  expect_match(message, "{stop('run')}, {?a/b} \\1 %s, and caf<e9> are odd.\n", fixed = TRUE)
  expect_match(message, "See \"{stop('run')}\".", fixed = TRUE)
})

test_that("a template takes new values each time it is filled", {
  fill <- function(count) smelt:::fill_templates(c(i = "{count}  row{?s}", "plain"), environment())
  expect_identical(fill(1), c(i = "1 row", "plain"))
  expect_identical(fill(2), c(i = "2 rows", "plain"))
})

test_that("a name stays on one line", {
  name <- "a\nb"
  expect_identical(fill_templates("{.field {name}} is odd.", environment()), "a b is odd.")
})
