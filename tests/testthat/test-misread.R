test_that("tables from every reader give the same results", {
  needs("readr", "data.table", "haven")
  whole <- transform(airquality, Month = month.abb[Month], Hot = ifelse(Temp > 80, "yes", "no"))
  names(whole)[2] <- "Solar"
  csv <- withr::local_tempfile()
  utils::write.csv(whole, csv, row.names = FALSE)
  stata <- withr::local_tempfile()
  labelled <- transform(whole, Day = haven::labelled(Day, c(first = 1L), "Day of the month"))
  haven::write_dta(labelled, stata)
  tables <- list(
    utils::read.csv(csv), utils::read.csv(csv, stringsAsFactors = TRUE), data.table::fread(csv),
    readr::read_csv(csv, show_col_types = FALSE), haven::read_dta(stata)
  )
  numbers <- function(x) {
    list(
      processed(x, c("YeoJohnson", "knnImpute", "pca"))$PC1, smelt::nearZeroVar(x),
      predict(seeded_forest(Hot ~ . - Temp, x, ntree = 5), x, "prob"), encoded(~., x),
      smelt::score_features(Temp ~ ., x)$score, smelt::screen_features(x)$features$value
    )
  }
  for (table in tables) {
    expect_close(numbers(table), numbers(whole))
  }
})

test_that("a spreadsheet gives the results of the data that it holds", {
  needs("readxl")
  sheet <- readxl::read_excel(readxl::readxl_example("datasets.xlsx"), "mtcars")
  expect_close(processed(sheet, c("BoxCox", "pca")), processed(mtcars, c("BoxCox", "pca")))
  expect_identical(seeded_forest(mpg ~ ., sheet)$mse, seeded_forest(mpg ~ ., mtcars)$mse)
})

test_that("numbers read as text are refused by name and value", {
  cases <- list(
    `2,62` = sub(".", ",", mtcars$wt, fixed = TRUE), `n/a` = replace(mtcars$hp, 30, "n/a"),
    `<50` = replace(mtcars$hp, 9, "<50"), `2.62` = as.character(mtcars$wt)
  )
  for (value in names(cases)) {
    x <- data.frame(disp = mtcars$disp, odd = cases[[value]])
    uses <- list(
      function(x) smelt::preProcess(x, "oneHot"), smelt::screen_features, smelt::findLinearCombos,
      function(x) smelt::randomForest(x, mtcars$mpg), function(x) smelt::dummyVars(~., x),
      function(x) smelt::select_features(x, mtcars$mpg),
      function(x) predict(smelt::preProcess(transform(x, odd = disp)), x)
    )
    for (use in uses) {
      expect_smelt_error(use(x), paste0("odd(.|\n)*", value), "data")
    }
    expect_smelt_error(smelt::randomForest(x[1], x$odd), value, "data")
    expect_smelt_warning(smelt::preProcess(x), "odd")
    expect_identical(processed(x, list(center = "disp"))$odd, x$odd)
  }
  many <- data.frame(odd = factor(c(1:40 / 8, "n/a")))
  expect_smelt_warning(smelt::dummyVars(~., many), "n/a")
  dataset <- local_dataset(split(x, 1:2))
  expect_smelt_warning(smelt::preProcess(dataset), "odd")
})

test_that("labels that only resemble numbers pass", {
  labels <- list(
    c("0", "1", "2", "3+"), sprintf("%05d", 1:40 * 37), as.character(101:140), c("1.5", "2.5"),
    c("", sprintf("1.%d.2", 1:20)), c(1:12, letters), c("1", "2", "3", "unknown")
  )
  for (values in labels) {
    expect_no_condition(smelt::dummyVars(~., data.frame(x = values)))
  }
})
