# Feature selection, on a wide table (500 x 20,000) and a tall one (100,000 x 50).

on_both_shapes <- function(name, inputs, make) {
  stats::setNames(lapply(inputs, make), paste0(name, c("_wide", "_tall")))
}

two_classes <- c("forest_wide", "forest_class")
numbers <- c("wide_numbers", "tall_numbers")

scoring <- function(method, field) {
  tool("smelt", function(data) smelt::score_features(data$x, data$y, method)[[field]])
}

testing <- function(method, inputs, test, in_python = NULL) {
  loop <- function(data) vapply(data$x, function(x) suppressWarnings(test(x, data$y))$p.value, 1)
  on_both_shapes(method, inputs, function(input) {
    job(
      input, 30, within_tolerance(1e-6),
      smelt = scoring(method, "p_value"), `R loop` = tool("stats", loop),
      in_python = if (!is.null(in_python)) python(in_python)
    )
  })
}

selecting <- function(method, ...) {
  tool("smelt", function(data) smelt::select_features(data$x, data$y, method, ...)$selected)
}

# Folds and forests are random, so two selections only have to overlap.
mostly_shared <- function(ours, theirs) {
  length(intersect(ours, theirs)) >= 0.8 * min(length(ours), length(theirs))
}

lasso <- function(name, inputs, family) {
  chosen <- function(fit) {
    weights <- stats::coef(fit)[-1, 1]
    names(weights)[weights != 0]
  }
  on_both_shapes(name, inputs, function(input) {
    job(
      input, 1, mostly_shared,
      smelt = selecting("lasso"),
      glmnet = tool("glmnet", answer = chosen, function(data) {
        glmnet::cv.glmnet(as.matrix(data$x), data$y, family = family, nfolds = 5)
      })
    )
  })
}

# With its defaults, the peer would take hours. Ten runs decide nothing, so only times are compared.
boruta <- function(input) {
  trees <- if (input == "forest_wide") 100 else 5
  peer <- function(data) {
    getExportedValue("Boruta", "Boruta")(
      data$x, data$y,
      maxRuns = 11, ntree = trees, num.threads = threads, verbose = FALSE
    )
  }
  job(
    input, 5, function(ours, theirs) NA,
    smelt = selecting("boruta", ntree = trees, max_runs = 10), Boruta = tool("Boruta", peer)
  )
}

selection_jobs <- c(
  testing("wilcoxon", two_classes, function(x, y) {
    stats::wilcox.test(x[y == levels(y)[1]], x[y == levels(y)[2]], correct = FALSE)
  }),
  testing("kruskal", two_classes, stats::kruskal.test),
  testing("anova", two_classes, in_python = "f_classif", function(x, y) {
    stats::oneway.test(x ~ y, var.equal = TRUE)
  }),
  testing("pearson", numbers, stats::cor.test, "f_regression"),
  testing("spearman", numbers, function(x, y) {
    stats::cor.test(x, y, method = "spearman", exact = FALSE)
  }),
  testing("chisq", c("wide_levels", "tall_levels"), stats::chisq.test),
  on_both_shapes("mutual_info", two_classes, function(input) {
    job(input, 10, NULL, smelt = scoring("mutual_info", "score"), in_python = python("mutual_info"))
  }),
  on_both_shapes("mic", c("mic_wide", "mic_tall"), function(input) {
    job(input, 3, NULL, smelt = scoring("mic", "score"), in_python = c(minepy = "mic"))
  }),
  on_both_shapes("boosting", two_classes, function(input) {
    job(
      input, 10, NULL,
      smelt = selecting("boosting", rounds = 20), in_python = python("boosting:20")
    )
  }),
  lasso("lasso", numbers, "gaussian"),
  lasso("logistic", two_classes, "binomial"),
  on_both_shapes("boruta", two_classes, boruta)
)
