# How long each long job takes to stop after an interrupt, at several moments. It needs Linux.
#
# Usage: Rscript bench/interrupt.R

library(smelt)
source("bench/workloads.R")
source("bench/shapes.R")
options(smelt.threads = 2)

tall <- shapes$million_rows()
wide <- shapes$wide_numbers(4)
holes <- workloads$holes(40)
square <- wide$x[1:3000]
part <- tall$x[1:1e5, ]

long_jobs <- alist(
  forest = randomForest(tall$x, tall$y, importance = TRUE),
  proximity = randomForest(part, tall$y[1:1e5], ntree = 9, maxnodes = 4, proximity_top = 9),
  knnImpute = predict(preProcess(holes, "knnImpute"), holes),
  bagImpute = preProcess(holes, "bagImpute"),
  pca = preProcess(wide$x, "pca"),
  ica = preProcess(tall$x, "ica", n.comp = 20, tol = 0, maxit = 1e5),
  findLinearCombos = findLinearCombos(wide$x[1:6000]),
  screen = screen_features(wide$x),
  inflation = variance_inflation(square),
  mic = score_features(part, part[[1]], "mic"),
  mutual_info = score_features(tall$x, tall$x[[1]] + tall$x[[2]], "mutual_info"),
  jmi = select_features(wide$x, wide$y, "jmi", k = 5000),
  lasso = select_features(wide$x, cut(wide$y, 8), "lasso"),
  rfe = select_features(square, wide$y, "rfe"),
  boosting = select_features(tall$x, tall$y, "boosting")
)

# NA if the job ended first.
delay <- function(job, after) {
  stamp <- tempfile()
  system(
    sprintf("(sleep %f; date +%%s.%%N > %s; kill -INT %d)", after, stamp, Sys.getpid()),
    wait = FALSE
  )
  is_done <- FALSE
  stopped <- tryCatch(
    {
      eval(job)
      is_done <- TRUE
      Sys.sleep(after + 5)
    },
    interrupt = function(condition) as.double(Sys.time())
  )
  if (is_done) NA else stopped - scan(stamp, quiet = TRUE)
}

moments <- c(0.3, 1, 2.5)
delays <- t(sapply(long_jobs, function(job) vapply(moments, delay, 1, job = job)))
print(round(`colnames<-`(delays, paste("after", moments, "s")), 2))
