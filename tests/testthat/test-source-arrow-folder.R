centering <- function() smelt::preProcess(mtcars, "center")

write_to <- function(path, input = arrow::arrow_table(mtcars), overwrite = TRUE) {
  predict(centering(), input, path = path, overwrite = overwrite)
}

contents <- function(folder) {
  files <- list.files(folder, all.files = TRUE, recursive = TRUE, full.names = TRUE)
  list(tools::md5sum(files), list.dirs(folder))
}

test_that("a folder that holds the input or foreign files is refused, and left as it was", {
  needs("arrow", "dplyr")
  lake <- withr::local_tempdir()
  at <- function(...) file.path(lake, ...)
  arrow::write_dataset(mtcars, at("raw"))
  arrow::write_dataset(iris, at("other"))
  arrow::write_dataset(iris, at("lookalike"), basename_template = "part-00000{i}.parquet")
  dir.create(at("nested", "empty"), recursive = TRUE)
  raw <- arrow::open_dataset(at("raw"))
  own <- write_to(at("own"), raw)
  arrow::write_dataset(own, at("derived"))
  before <- contents(lake)

  for (path in c(lake, at("raw"), at("other", "..", "raw"), paste0("file://", at("raw")))) {
    expect_smelt_error(write_to(path, raw), "being read", "argument")
  }
  readers <- list(own, c(raw, own), dplyr::filter(own, mpg > 0), dplyr::semi_join(raw, own, "vs"))
  subtree <- arrow::open_dataset("own", filesystem = arrow::SubTreeFileSystem$create(lake))
  for (input in c(readers, list(subtree))) {
    expect_smelt_error(write_to(at("own"), input), "being read", "argument")
  }
  for (name in c("other", "lookalike", "nested", "derived")) {
    expect_smelt_error(write_to(at(name), raw), "did not write", "argument")
  }
  expect_smelt_error(write_to(raw$files), "not a folder", "argument")
  expect_identical(contents(lake), before)
})

test_that("a folder that exists is filled, and stays the folder that it was", {
  needs("arrow")
  skip_on_os("windows")
  parent <- withr::local_tempdir()
  private <- file.path(parent, "private")
  link <- file.path(parent, "link")
  dir.create(private, mode = "0700")
  file.symlink(private, link)
  withr::local_dir(private)
  for (path in c(private, link, ".", getwd(), "../link/")) {
    expect_close(read_back(write_to(path)), predict(centering(), mtcars))
    expect_identical(list.files(".", all.files = TRUE, no.. = TRUE), "part-000000.parquet")
  }
  expect_identical(format(file.mode(private)), "700")
  expect_identical(Sys.readlink(link), private)

  file.symlink(file.path(parent, "nowhere"), file.path(parent, "broken"))
  expect_smelt_error(write_to("../broken"), "not a folder", "argument")
  expect_identical(nrow(write_to("../*")), 32L)
  expect_setequal(list.files(parent), c("private", "link", "broken", "*"))
})

test_that("a shorter result leaves no part of the earlier one", {
  dataset <- local_dataset(split(mtcars, mtcars$cyl))
  local_setting("batches_a_file", 1)
  out <- withr::local_tempdir()
  expect_length(write_to(out, dataset)$files, 3)
  expect_identical(nrow(write_to(out, arrow::arrow_table(mtcars[1:2, ]))), 2L)
})

test_that("local URIs name folders, and others are refused", {
  needs("arrow")
  parent <- withr::local_tempdir()
  withr::local_dir(parent)
  out <- file.path(normalizePath(parent, "/"), "a b#1")
  write_to(out)
  for (uri in paste0("file://", c(out, sub("a b#", "a%20b%23", out, fixed = TRUE)))) {
    expect_smelt_error(write_to(uri, overwrite = FALSE), "already holds")
    expect_identical(nrow(write_to(uri, arrow::arrow_table(mtcars[1:5, ]))), 5L)
  }
  expect_smelt_error(write_to("mock://out"), "local folder", "argument")
  expect_identical(list.files(parent, all.files = TRUE, no.. = TRUE), "a b#1")
})

test_that("the next write to a path clears the draft that a killed process left there", {
  needs("arrow")
  parent <- withr::local_tempdir()
  dir.create(file.path(parent, "existing"))
  abandon <- function(name) {
    draft <- create_draft(output_folder(file.path(parent, name)))
    writeLines("cut short", file.path(draft, "part-000000.parquet"))
    draft
  }
  drafts <- vapply(c("new", "existing", "another"), abandon, "")
  write_to(file.path(parent, "new"), overwrite = FALSE)
  write_to(file.path(parent, "existing"), overwrite = FALSE)
  expect_identical(dir.exists(drafts), c(FALSE, FALSE, TRUE))
})

test_that("a path inside the input's folder is refused, unless only some of its files are read", {
  needs("arrow", "dplyr")
  lake <- withr::local_tempdir()
  at <- function(...) file.path(lake, ...)
  arrow::write_dataset(mtcars, at("in"))
  arrow::write_dataset(cbind(mtcars, year = 2024), at("hive"), partitioning = "year")
  arrow::write_dataset(mtcars, at("nested"), partitioning = "cyl", hive_style = FALSE)
  before <- contents(lake)
  inputs <- list(
    `in` = arrow::open_dataset(at("in")), hive = arrow::open_dataset(at("hive")),
    nested = arrow::open_dataset(at("nested"), partitioning = "cyl")
  )
  for (name in names(inputs)) {
    for (input in list(inputs[[name]], dplyr::filter(inputs[[name]], mpg > 0))) {
      for (path in c(at(name, "pred"), at(name, "a", "b"), at("new", "..", name, "pred"))) {
        expect_smelt_error(write_to(path, input), "lies inside", "argument")
      }
    }
  }
  expect_identical(contents(lake), before)

  expect_identical(nrow(write_to(at("in-pred"), inputs$`in`)), 32L)
  arrow::write_parquet(mtcars, at("lone.parquet"))
  expect_identical(nrow(write_to(at("pred"), arrow::open_dataset(at("lone.parquet")))), 32L)
})

test_that("a part that was edited and saved under its name is no longer replaced", {
  needs("arrow")
  out <- withr::local_tempdir()
  file <- write_to(out)$files
  part <- arrow::read_parquet(file, as_data_frame = FALSE, mmap = FALSE)
  part$mpg <- part$mpg + 1
  arrow::write_parquet(part, file)
  before <- contents(out)
  expect_smelt_error(write_to(out), "changed since", "argument")
  expect_identical(contents(out), before)
})

test_that("a result that could not be read fails before it replaces another", {
  needs("arrow")
  out <- withr::local_tempdir()
  write_to(out)
  before <- contents(out)
  forest <- seeded_forest(mpg ~ ., mtcars, ntree = 9, keep_quantiles = TRUE)
  write <- function(input, ...) predict(forest, input, ..., path = out, overwrite = TRUE)
  input <- arrow::arrow_table(mtcars)
  expect_smelt_error(write(input, "quantile", quantiles = c(0.5, 0.5)), "more than one column")
  input$runs <- arrow::call_function("run_end_encode", arrow::Array$create(1:32))
  expect_smelt_error(write(input), "Parquet.*runs", "data")
  expect_identical(contents(out), before)
})

test_that("a result goes neither beside a lone partition nor inside an earlier result", {
  needs("arrow")
  lake <- withr::local_tempdir()
  at <- function(...) file.path(lake, ...)
  arrow::write_dataset(mtcars, at("raw", "2020", "01"))
  raw <- arrow::open_dataset(at("raw"))
  write_to(at("own"), raw)
  before <- contents(lake)
  for (path in c(at("raw", "result"), at("raw", "2020", "result"))) {
    expect_smelt_error(write_to(path, raw), "being read", "argument")
  }
  expect_smelt_error(write_to(at("own", "a", "b"), raw), "earlier result", "argument")
  expect_identical(contents(lake), before)
})
