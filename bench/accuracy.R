# Error on held-out rows of real tables, beside the peers.
#
# Usage: Rscript bench/accuracy.R [STUDY]..., with the names of some of the `studies` below.

source("bench/real-tables.R")
options(smelt.threads = 2, ranger.num.threads = 2)

small_tables <- list(
  sonar = function() as_task(read_table("Sonar", "mlbench"), "Class"),
  glass = function() as_task(read_table("Glass", "mlbench"), "Type"),
  vehicle = function() as_task(read_table("Vehicle", "mlbench"), "Class"),
  soybean = function() as_task(read_table("Soybean", "mlbench"), "Class"),
  attrition = function() as_task(read_table("attrition", "modeldata"), "Attrition"),
  concrete = function() as_task(read_table("concrete", "modeldata"), "compressive_strength"),
  sacramento = function() as_task(read_table("Sacramento", "modeldata"), "price")
)

class_tables <- c(
  small_tables[1:5], real_tables[c("credit", "lending", "churn", "hpc")],
  two_class = function() as_task(read_table("two_class_dat", "modeldata"), "Class")
)

# Each tool is a function of training rows and new `x`. `loss` gives named figures. Tables of over
# 6,000 rows hold out one fold, and the others each fold in turn.
compare <- function(tables, tools, loss) {
  t(sapply(tables, function(make) {
    task <- make()
    set.seed(1)
    fold <- sample(rep_len(1:5, nrow(task$x)))
    unlist(lapply(tools, function(tool) {
      losses <- lapply(if (length(fold) > 6000) 1 else 1:5, function(held) {
        out <- fold == held
        loss(task$y[out], suppressWarnings(tool(task$x[!out, ], task$y[!out], task$x[out, ])))
      })
      Reduce(`+`, losses) / length(losses)
    }))
  }))
}

with_smelt <- function(type = "response", ..., grow = smelt::randomForest) {
  function(x, y, new) stats::predict(grow(x, y, ...), new, type)
}

with_ranger <- function(...) {
  function(x, y, new) {
    mtry <- floor(if (is.numeric(y)) ncol(x) / 3 else sqrt(ncol(x)))
    forest <- ranger::ranger(x = x, y = y, mtry = mtry, verbose = FALSE, ...)
    stats::predict(forest, new, verbose = FALSE)$predictions
  }
}

# The misclassified share, or the unexplained share of the variance.
error <- function(y, predicted) {
  if (is.factor(y)) mean(predicted != y) else mean((predicted - y)^2) / stats::var(y)
}

probability_losses <- function(y, shares) {
  own <- unclass(shares)[cbind(seq_along(y), match(y, colnames(shares)))]
  c(brier = mean(rowSums(shares^2) + 1 - 2 * own) / 2, log = -mean(log(pmax(own, 1e-3))))
}

# The squared error over the variance, or the misclassified share, averaged over the columns.
imputation_error <- function(full, filled, holes) {
  mean(mapply(function(x, found, is_hole) {
    wrong <- if (is.factor(x)) x != found else (x - found)^2 / stats::var(x)
    mean(wrong[is_hole])
  }, full, filled, as.data.frame(holes)))
}

studies <- list(
  factors = function() {
    original <- function(x, y, new) {
      if (max(vapply(x, nlevels, 1)) > 53) {
        return(NA)
      }
      stats::predict(randomForest::randomForest(x, y, ntree = 200), new)
    }
    compare(factor_tables, loss = error, list(
      smelt = with_smelt(ntree = 200), ranger = with_ranger(num.trees = 200),
      ranger_order = with_ranger(num.trees = 200, respect.unordered.factors = "order"),
      randomForest = original
    ))
  },
  probabilities = function() {
    rates <- function(x, y, new) t(replicate(nrow(new), c(proportions(table(y)))))
    compare(class_tables, loss = function(...) probability_losses(...)[["log"]], list(
      pipeline = with_smelt("prob", grow = smelt::fit_pipeline), votes = with_smelt("prob"),
      ranger = with_ranger(probability = TRUE), base_rate = rates
    ))
  },
  node_size = function() {
    compare(class_tables, loss = function(...) probability_losses(...)[["brier"]], list(
      parsnip = with_smelt("prob", grow = smelt::parsnip_classifier),
      ranger = with_ranger(probability = TRUE)
    ))
  },
  intervals = function() {
    tables <- c(
      small_tables[c("concrete", "sacramento")], real_tables[c("ames", "diamonds")],
      deliveries = function() as_task(read_table("deliveries", "modeldata"), "time_to_delivery")
    )
    both <- function(x, y, new) {
      forest <- smelt::randomForest(x, y, ntree = 200, keep_quantiles = TRUE)
      quantiles <- stats::predict(forest, new, "quantile", quantiles = c(0.05, 0.95))
      cbind(stats::predict(forest, new, "interval"), quantiles)
    }
    compare(tables, list(both), function(y, found) {
      fifth <- ceiling(5 * rank(found$fit) / length(y))
      covered <- function(ends) tapply(y >= ends[[1]] & y <= ends[[2]], fifth, mean)
      c(interval = covered(found[2:3]), quantile = covered(found[4:5]))
    })
  },
  copies = function() {
    tables <- c(
      small_tables[c("sonar", "vehicle", "concrete", "sacramento")], real_tables["credit"]
    )
    bootstrapped <- function(x, y, new) {
      rows <- sample(length(y), replace = TRUE)
      forest <- smelt::randomForest(x[rows, ], y[rows], ntree = 200)
      list(error(y[rows], stats::predict(forest)), stats::predict(forest, new))
    }
    compare(tables, list(bootstrapped), function(y, found) {
      c(out_of_bag = found[[1]], held_out = error(y, found[[2]]))
    })
  },
  tuning = function() {
    tables <- c(small_tables, real_tables[c("credit", "churn", "hpc")])
    timed <- function(grow) {
      function(x, y, new) {
        seconds <- system.time(forest <- grow(x, y))[["elapsed"]]
        list(stats::predict(forest, new, if (is.factor(y)) "prob" else "response"), seconds)
      }
    }
    tools <- list(default = timed(smelt::randomForest), tuned = timed(smelt::tune_forest))
    compare(tables, tools, function(y, found) {
      loss <- if (is.factor(y)) probability_losses(y, found[[1]])[[1]] else error(y, found[[1]])
      c(loss = loss, seconds = found[[2]])
    })
  },
  imputation = function() {
    tables <- c(small_tables[c("glass", "vehicle", "concrete")], real_tables["credit"])
    tables$iris <- function() list(x = datasets::iris)
    t(sapply(tables, function(make) {
      full <- make()$x
      set.seed(1)
      holes <- matrix(stats::runif(prod(dim(full))) < 0.1, nrow(full))
      x <- replace(full, holes, NA)
      ours <- system.time(filled <- smelt::fit_transform(x, "forestImpute", outcome = FALSE)$data)
      theirs <- system.time(peer <- missForest::missForest(x)$ximp)
      c(
        smelt = imputation_error(full, filled, holes),
        missForest = imputation_error(full, peer, holes),
        times_faster = theirs[["elapsed"]] / ours[["elapsed"]]
      )
    }))
  }
)

wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted) > 0) match.arg(wanted, names(studies), TRUE) else names(studies)) {
  cat("\n", name, "\n", sep = "")
  print(signif(studies[[name]](), 3))
}
