saved_files <- function() {
  Sys.glob(testthat::test_path("fixtures", "saved-*.rds"))
}

test_that("objects of every released format print and predict as they did", {
  expect_gte(length(saved_files()), format_version)
  for (saved in unlist(lapply(saved_files(), readRDS), recursive = FALSE)) {
    expect_output(print(saved$object))
    expect_equal(predict(saved$object, saved$newdata), saved$expected, tolerance = 1e-12)
    saved$object$format_version <- format_version + 1L
    expect_smelt_error(predict(saved$object, saved$newdata), "newer", "object")
  }
})

test_that("saved train objects and workflows predict as they did", {
  needs("caret", "workflows", "parsnip", "recipes")
  files <- Sys.glob(testthat::test_path("fixtures", "models-*.rds"))
  expect_gte(length(files), format_version)
  for (saved in unlist(lapply(files, readRDS), recursive = FALSE)) {
    expect_equal(predict(saved$object, saved$newdata), saved$expected, tolerance = 1e-12)
  }
})

test_that("saved objects predict in a new process, after library(smelt) alone", {
  output <- in_new_process(c(
    "library(smelt)", paste0("saved <- readRDS(", deparse(normalizePath(saved_files()[1])), ")"),
    "same <- function(case) all.equal(predict(case$object, case$newdata), case$expected)",
    "cat(unique(sapply(saved, same)))"
  ))
  expect_identical(output, "TRUE")
})

# The positions of all the parts of a nested list.
part_paths <- function(x, path = integer()) {
  below <- if (is.list(x)) lapply(seq_along(x), function(i) part_paths(x[[i]], c(path, i)))
  c(if (length(path) > 0) list(path), unlist(below, recursive = FALSE))
}

damages <- list(
  removed = function(x) NULL,
  truncated = function(x) if (is.vector(x) || is.array(x)) utils::head(c(x), -1) else x,
  retyped = function(x) if (is.character(x)) seq_along(x) else "text"
)

test_that("a damaged object predicts as before, or is refused", {
  withr::local_seed(1)
  cases <- readRDS(saved_files()[format_version])
  faults <- lapply(names(cases), function(name) {
    saved <- cases[[name]]
    paths <- part_paths(unclass(saved$object))
    lapply(sample(paths, min(length(paths), length(seeds(15)))), function(path) {
      lapply(names(damages), function(damage) {
        object <- saved$object
        object[[path]] <- damages[[damage]](object[[path]])
        fault <- misbehaviour(is_edited = TRUE, {
          is_same <- all.equal(predict(object, saved$newdata), saved$expected)
          if (!isTRUE(is_same)) stop("changed")
        })
        paste(name, toString(path), damage, ":", fault, recycle0 = TRUE)
      })
    })
  })
  expect_identical(unlist(faults), character())
})

test_that("trees of random bytes neither crash nor hang", {
  withr::local_seed(1)
  forest <- seeded_forest(mpg ~ ., transform(mtcars, cyl = factor(cyl)), ntree = 2)
  many <- transform(mtcars, cyl = factor(cyl))[rep(1:32, 40), ]
  faults <- lapply(seeds(60), function(seed) {
    places <- sample(length(forest$forest$trees[[1]]), 4)
    forest$forest$trees[[1]][places] <- as.raw(sample(0:255, 4))
    fault <- function(code) misbehaviour(code, is_edited = TRUE)
    c(
      fault(predict(forest, many[1:2, ], nodes = TRUE)), fault(predict(forest, many)),
      fault(smelt::getTree(forest, labelVar = TRUE)), fault(smelt::varUsed(forest))
    )
  })
  expect_null(unlist(faults))
})

test_that("getTree() refuses a tree whose shape was edited into nonsense", {
  forest <- seeded_forest(Species ~ ., iris, ntree = 1)
  # The number of splits is the first word, and the bits that mark them follow the header.
  for (bytes in list(1, 33:36)) {
    edited <- forest
    edited$forest$trees[[1]][bytes] <- as.raw(255)
    expect_smelt_error(smelt::getTree(edited), "damaged")
  }
})
