# Survival curves against known truths, against Kaplan-Meier's, and on held-out rows of real tables
# beside randomForestSRC, if that is installed.
#
# Usage: Rscript bench/accuracy-survival.R [truth | observed | held_out]...

library(survival)
options(smelt.threads = 2, rf.cores = 2)

survival_task <- function(table, time, is_event, drop) {
  x <- table[setdiff(names(table), c(time, drop))]
  # randomForestSRC leaves out incomplete rows, so both tools get the same filled ones.
  list(x = smelt::na.roughfix(x), y = Surv(table[[time]], is_event))
}

deaths <- colon[colon$etype == 2, ]
tables <- list(
  veteran = survival_task(veteran, "time", veteran$status == 1, "status"),
  lung = survival_task(lung, "time", lung$status == 2, c("inst", "status")),
  pbc = survival_task(pbc, "time", pbc$status == 2, c("id", "status")),
  gbsg = survival_task(gbsg, "rfstime", gbsg$status == 1, c("pid", "status")),
  colon = survival_task(deaths, "time", deaths$status == 1, c("id", "study", "etype", "status")),
  mgus2 = survival_task(mgus2, "futime", mgus2$death == 1, c("id", "death", "ptime", "pstat")),
  rotterdam = survival_task(
    rotterdam, "dtime", rotterdam$death == 1, c("pid", "death", "rtime", "recur")
  ),
  nwtco = survival_task(nwtco, "edrel", nwtco$rel == 1, c("seqno", "rel", "in.subcohort"))
)

# Each tool gives the `risk` of `new` rows, and their chances of survival at some `times`.
with_smelt <- function(x, y, new, times) {
  forest <- smelt::randomForest(x, y)
  list(risk = predict(forest, new), curves = predict(forest, new, "survival", times = times))
}

with_peer <- function(x, y, new, times) {
  grow <- getExportedValue("randomForestSRC", "rfsrc")
  found <- predict(grow(Surv(time, status) ~ ., cbind(x, unclass(y))), new)
  curves <- cbind(1, found$survival)[, findInterval(times, found$time.interest) + 1]
  list(risk = found$predicted, curves = curves)
}

# The mean squared error at some times, with rows weighted against censoring.
brier_score <- function(y, curves, times) {
  time <- y[, "time"]
  censoring <- survfit(Surv(time, 1 - y[, "status"]) ~ 1)
  uncensored <- function(at, ...) c(1, censoring$surv)[findInterval(at, censoring$time, ...) + 1]
  is_alive <- outer(time, times, ">")
  weights <- ifelse(
    is_alive, 1 / uncensored(times)[col(curves)], y[, "status"] / uncensored(time, left.open = TRUE)
  )
  mean(weights * (is_alive - curves)^2)
}

five_folds <- function(seed, task, tool) {
  set.seed(seed)
  fold <- sample(rep_len(1:5, nrow(task$x)))
  times <- seq(0, quantile(task$y[, "time"], 0.95), length.out = 51)[-1]
  rowMeans(sapply(1:5, function(held) {
    out <- fold == held
    found <- tool(task$x[!out, ], task$y[!out], task$x[out, ], times)
    c(
      brier = brier_score(task$y[out], found$curves, times),
      concordance = concordance(task$y[out] ~ found$risk, reverse = TRUE)$concordance
    )
  }))
}

# The figures of a small table depend on its folds, so those are drawn up to five times.
held_out <- function(task, tool) {
  repeats <- min(ceiling(1500 / nrow(task$x)), 5)
  rowMeans(sapply(seq_len(repeats), five_folds, task, tool))
}

# Each design gives the `time` of rows with a relative `hazard`, their true `survival` at some
# times, and any time at which they are `censored`.
exponential <- list(
  time = function(hazard) rexp(length(hazard), hazard),
  survival = function(hazard, times) exp(-outer(hazard, times))
)
whole_years <- list(
  time = function(hazard) ceiling(rexp(length(hazard), -log(0.4) * sqrt(hazard))),
  survival = function(hazard, times) 0.4^outer(sqrt(hazard), floor(times))
)
designs <- list(
  uncensored = exponential,
  censored = c(exponential, censored = function(hazard) rexp(length(hazard), 0.2)),
  censored_by_risk = c(exponential, censored = function(hazard) rexp(length(hazard), hazard / 2)),
  tied = whole_years,
  tied_censored = c(whole_years, censored = function(hazard) sample(10, length(hazard), TRUE))
)

# The error of the mean curve on new rows, at the time that each share of them outlasts, and the
# share of their events that precede the predicted median.
against_truth <- function(design, rows = 1000, outlasting = c(0.75, 0.5, 0.25, 0.1, 0.02)) {
  draw <- function() as.data.frame(matrix(rnorm(5 * rows), rows))
  x <- draw()
  time <- design$time(exp(x$V1))
  end <- if (is.null(design$censored)) Inf else design$censored(exp(x$V1))
  forest <- smelt::randomForest(x, Surv(pmin(time, end), time <= end), ntree = 200)
  new <- draw()
  time <- design$time(exp(new$V1))
  times <- quantile(time, 1 - outlasting, type = 1)
  errors <- predict(forest, new, "survival", times = times) - design$survival(exp(new$V1), times)
  median <- predict(forest, new, "time")
  median[is.na(median)] <- Inf
  before <- if (anyDuplicated(time) == 0) mean(time < median) else NA
  c(setNames(colMeans(errors), outlasting), before_median = before)
}

# The mean out-of-bag curve and Kaplan-Meier's at one time, and their greatest gap until then.
against_observed <- function(task, time) {
  times <- seq(0, time, length.out = 50)
  forest <- colMeans(predict(smelt::randomForest(task$x, task$y), type = "survival", times = times))
  observed <- summary(survfit(task$y ~ 1), times)$surv
  c(time = time, smelt = forest[[50]], observed = observed[50], gap = max(abs(forest - observed)))
}

studies <- list(
  truth = function() t(sapply(designs, function(x) rowMeans(replicate(10, against_truth(x))))),
  observed = function() {
    times <- c(veteran = 400, mgus2 = 266, lung = 750, gbsg = 2200, rotterdam = 5000)
    t(mapply(against_observed, tables[names(times)], times))
  },
  held_out = function() {
    tools <- list(smelt = with_smelt)
    if (nzchar(system.file(package = "randomForestSRC"))) {
      tools$randomForestSRC <- with_peer
    }
    found <- t(sapply(tables, function(task) unlist(lapply(tools, held_out, task = task))))
    rbind(found, mean = colMeans(found))
  }
)

wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted) > 0) match.arg(wanted, names(studies), TRUE) else names(studies)) {
  cat("\n", name, "\n", sep = "")
  set.seed(1)
  print(round(studies[[name]](), 4))
}
