test_that("every streamed method equals the fit in memory, in the stated passes", {
  parts <- awkward_parts()
  dataset <- local_dataset(parts)
  whole <- joined(parts)
  passes <- list(
    list(c("center", "scale"), 1), list("range", 1), list(c("zv", "nzv", "meanImpute"), 1),
    list(c("modeImpute", "oneHot"), 1), list("medianImpute", 1), list("corr", 2),
    list(c("BoxCox", "center", "scale", "medianImpute"), 2), list(c("YeoJohnson", "range"), 2),
    list(c("invHyperbolicSine", "BoxCox", "YeoJohnson", "scale"), 4), list("pca", 2),
    list(c("zv", "YeoJohnson", "medianImpute", "pca", "oneHot"), 3),
    list(c("binarize", "poly", "normalize"), 1), list("spatialSign", 1)
  )
  for (case in passes) {
    expect_same_fit(dataset, whole, case[[1]], passes = case[[2]])
  }
  expect_same_fit(dataset, whole, list(pca = c("signed", "skewed")), passes = 3)
  expect_same_fit(dataset, whole, list(pca = c("skewed", "incomplete", "count")), pca_scale = FALSE)
  expect_equal(
    smelt::preProcess(dataset, "conditionalX", outcome = "label"),
    smelt::preProcess(whole, "conditionalX", outcome = whole$label)
  )
})

test_that("a streamed fit predicts as caret does", {
  needs("caret")
  parts <- lapply(awkward_parts(), `[`, c("skewed", "signed", "incomplete"))
  method <- c("BoxCox", "center", "scale", "medianImpute")
  expect_close(
    predict(smelt::preProcess(local_dataset(parts), method), joined(parts)),
    predict(caret::preProcess(joined(parts), method), joined(parts))
  )
})

test_that("medians and counts are exact when the values far outnumber the buckets", {
  withr::local_seed(1)
  rows <- 12000
  whole <- data.frame(
    real = rnorm(rows), offset = 1e9 + runif(rows), wild = c(Inf, -Inf, rcauchy(rows - 2)^9),
    spiked = replace(sample(1100, rows, TRUE) / 7, 1:5000, 0), id = paste0("r", seq_len(rows)),
    repeated = sample(1150, rows, TRUE) / 7
  )
  dataset <- local_dataset(split(whole, rep(1:3, each = rows / 3)))
  local_setting("first_pass_buckets", 1)
  local_setting("window_buckets", 1)
  expect_identical(
    smelt::preProcess(dataset, "medianImpute")$median, vapply(whole[-5], median, 1)
  )
  expect_identical(smelt::nearZeroVar(dataset, names = TRUE), "spiked")
  expect_equal(
    smelt::nearZeroVar(dataset, saveMetrics = TRUE), smelt::nearZeroVar(whole, saveMetrics = TRUE)
  )
  local_setting("max_distinct_values", 5000)
  expect_smelt_error(smelt::nearZeroVar(dataset, saveMetrics = TRUE), "real", "size")
})

test_that("screening equals that in memory", {
  needs("arrow")
  parts <- lapply(awkward_parts(), function(part) {
    cbind(part, id = rownames(part), day = as.Date("2020-01-01") + part$count)
  })
  expect_equal(smelt::screen_features(local_dataset(parts)), smelt::screen_features(joined(parts)))
  expect_equal(
    smelt::screen_features(local_dataset(list(mtcars[1:9, ], mtcars[10:32, ])), min_cv = 0.2),
    smelt::screen_features(mtcars, min_cv = 0.2)
  )
})

test_that("CSV files, partitions, factors, Tables and queries are all read", {
  needs("arrow", "dplyr")
  whole <- cbind(iris, note = c("plain", "two\nlines", "a \"quote\""))
  method <- c("YeoJohnson", "medianImpute", "oneHot")
  expect_same_fit(arrow::arrow_table(whole), whole, method)
  expect_same_fit(local_dataset(split(whole, whole$Species)), whole, method)
  query <- dplyr::filter(arrow::open_dataset(local_parquet(list(whole))), Petal.Width > 1)
  expect_same_fit(query, whole[whole$Petal.Width > 1, ], method)

  whole$Species <- as.character(whole$Species)
  folder <- withr::local_tempdir()
  arrow::write_dataset(whole[c(1:4, 6, 5)], folder, partitioning = "Species")
  expect_same_fit(arrow::open_dataset(folder), whole[c(1:4, 6, 5)], method)

  folder <- withr::local_tempdir()
  utils::write.csv2(whole[c(5, 6)], file.path(folder, "a.csv"), row.names = FALSE)
  local_setting("csv_piece_bytes", 700)
  dataset <- arrow::open_delim_dataset(folder, delim = ";")
  copy <- predict(smelt::preProcess(dataset, "modeImpute"), dataset, path = withr::local_tempfile())
  expect_identical(read_back(copy), whole[5:6])
})

test_that("predictions stream to Parquet, and untouched columns keep their types", {
  needs("bit64")
  parts <- lapply(awkward_parts(), function(part) {
    part$key <- bit64::as.integer64("9007199254740993") + seq_len(nrow(part))
    part
  })
  dataset <- local_dataset(parts)
  whole <- joined(parts)
  streamed <- function(object, ...) {
    read_back(predict(object, dataset, ..., path = withr::local_tempfile()))
  }
  steps <- smelt::preProcess(whole[1:9], c("zv", "knnImpute", "modeImpute", "oneHot"))
  expect_identical(streamed(steps), predict(steps, whole))
  selection <- smelt::select_features(count ~ log(skewed) + label + rare, whole, k = 2)
  expect_equal(streamed(selection), predict(selection, whole))

  forest <- seeded_forest(factor(rare) ~ log(skewed) + label + incomplete, whole, ntree = 9)
  expect_identical(streamed(forest), cbind(whole, .pred_class = unname(predict(forest, whole))))
  expect_close(streamed(forest, "prob")[c(".pred_0", ".pred_1")], predict(forest, whole, "prob"))
  forest <- seeded_forest(whole[1:3], whole$count + 0.5, ntree = 9)
  expect_identical(streamed(forest)$.pred, unname(predict(forest, whole)))
})

test_that("the output appears only when complete, and never overwrites unasked", {
  parts <- awkward_parts()
  dataset <- local_dataset(parts)
  local_setting("batches_a_file", 2)
  parent <- withr::local_tempdir()
  path <- file.path(parent, "out")
  failing <- smelt::preProcess(parts[[3]], "oneHot")
  expect_smelt_error(predict(failing, dataset, path = path), "never saw", "data")
  expect_length(list.files(parent, all.files = TRUE, no.. = TRUE), 0)

  steps <- smelt::preProcess(dataset, "center")
  expect_smelt_error(predict(steps, dataset), "path")
  expect_smelt_error(predict(steps, parts[[3]], path = path), "path")
  first <- read_back(predict(steps, dataset, path = path))
  expect_identical(first, predict(steps, joined(parts)))
  expect_smelt_error(predict(steps, dataset, path = path), "already holds")
  expect_smelt_error(predict(failing, dataset, path = path, overwrite = TRUE), "never saw")
  expect_identical(read_back(arrow::open_dataset(path)), first)
  again <- predict(steps, arrow::arrow_table(first), path = path, overwrite = TRUE)
  expect_identical(read_back(again), predict(steps, first))

  writeLines("mine", file.path(path, "notes.txt"))
  expect_smelt_error(predict(steps, dataset, path = path, overwrite = TRUE), "did not write")
})

test_that("what needs all rows says so before reading any, and learns from a sample", {
  parts <- split(data.frame(row = 1:600, x = sqrt(1:600)), rep(1:3, c(20, 80, 500)))
  dataset <- local_dataset(parts)
  for (method in c("knnImpute", "bagImpute", "ica")) {
    passes <- count_passes(expect_smelt_error(smelt::preProcess(dataset, method), "sample_rows"))
    expect_identical(passes, 0)
  }
  expect_smelt_error(smelt::randomForest(x ~ ., dataset), "sample_rows")
  expect_smelt_error(smelt::screen_features(dataset, max_vif = 5), "sample_rows")

  draw <- function(seed) withr::with_seed(seed, smelt::sample_rows(dataset, 100))
  expect_identical(draw(1), draw(1))
  expect_identical(draw(1)$x, sqrt(sort(unique(draw(1)$row))))
  rows <- unlist(lapply(1:12, function(seed) draw(seed)$row))
  counts <- table(cut(rows, c(0, 20, 100, 350, 600)))
  expect_gt(stats::chisq.test(counts, p = c(20, 80, 250, 250) / 600)$p.value, 0.001)
  expect_identical(nrow(smelt::sample_rows(dataset, 1e6)), 600L)
})

test_that("an empty or broken Dataset gives a clear error", {
  needs("arrow")
  expect_smelt_error(smelt::preProcess(local_dataset(list(iris[0, ]))), "no rows", "data")
  dataset <- local_dataset(list(iris, iris))
  writeLines("not Parquet", dataset$files[2])
  expect_smelt_error(smelt::preProcess(dataset), "engine", "engine")
  infinite <- local_dataset(list(data.frame(a = 1:3, b = c(1, Inf, 2))))
  expect_smelt_error(smelt::preProcess(infinite, "YeoJohnson"), "b.*infinite", "data")
})

test_that("64-bit keys, lists and half floats keep their values", {
  needs("arrow", "bit64")
  keys <- bit64::as.integer64("1234567890123456780") + 1:3
  source <- arrow::arrow_table(
    key = keys, holed = keys[c(1, NA, 3)], x = c(1, NA, 3), items = list(1:2, 3L, 4:6),
    half = arrow::Array$create(c(0.5, 1.5, 4))$cast(arrow::float16())
  )
  fit <- smelt::preProcess(source, "medianImpute")
  expect_identical(fit$median[["half"]], 1.5)
  found <- read_back(predict(fit, source, path = withr::local_tempfile()))
  expect_identical(found$key, keys)
  expect_identical(found$holed[-2], keys[-2])
  sample <- smelt::sample_rows(source, 3)
  expect_identical(sample$key, keys)
  expect_identical(lengths(sample$items), c(2L, 1L, 3L))

  source <- arrow::arrow_table(x = sqrt(1:100))
  draw <- function() withr::with_seed(1, smelt::sample_rows(source, 5))
  expect_identical(withr::with_options(list(digits = 4), draw()), draw())
})
