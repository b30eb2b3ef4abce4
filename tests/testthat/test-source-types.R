# An array of every type that Arrow has in R, of 4 rows of which the second is missing. Where a type
# can, it holds more digits than a double.
arrow_examples <- function() {
  needs("arrow", "bit64", "units", "haven")
  as_type <- function(x, type) arrow::Array$create(x)$cast(type)
  whole <- c(1L, NA, 4L, 7L)
  ticks <- function(type, start = "0") as_type(bit64::as.integer64(start) + whole, type)
  text <- c("b", NA, "a", "b")
  keys <- paste0("1234567890123456789", c(1, NA, 4, 7))
  decimals <- c("0.25", NA, "1.50", "0.90")
  small <- list(
    int8 = arrow::int8(), int16 = arrow::int16(), int32 = arrow::int32(), uint8 = arrow::uint8(),
    uint16 = arrow::uint16(), uint32 = arrow::uint32(), float32 = arrow::float32(),
    float64 = arrow::float64(), date32 = arrow::date32(), time32 = arrow::time32("ms")
  )
  c(lapply(small, as_type, x = whole), list(
    float16 = as_type(whole / 2, arrow::float16()),
    int64 = ticks(arrow::int64(), "9007199254740993"),
    uint64 = as_type(replace(keys, 2, NA), arrow::uint64()),
    decimal32 = as_type(decimals, arrow::decimal32(5, 2)),
    decimal64 = as_type(decimals, arrow::decimal64(15, 2)),
    decimal128 = as_type(replace(keys, 2, NA), arrow::decimal128(20, 0)),
    decimal256 = as_type(sub("(.{5})", "\\1.", replace(keys, 2, NA)), arrow::decimal256(50, 15)),
    date64 = as_type(.Date(whole), arrow::date64()),
    time64 = ticks(arrow::time64("ns"), "1500000000"),
    seconds = ticks(arrow::timestamp("s", "UTC")), clock = ticks(arrow::timestamp("us")),
    nanos = ticks(arrow::timestamp("ns", "Asia/Tokyo"), "1700000000123456789"),
    offset = ticks(arrow::timestamp("ms", "+05:30"), "1700000000123"),
    duration_s = ticks(arrow::duration("s")), duration_ms = ticks(arrow::duration("ms"), "250"),
    duration_ns = ticks(arrow::duration("ns")), boolean = as_type(whole > 2, arrow::boolean()),
    null = arrow::Array$create(rep(NA, 4), arrow::null()), utf8 = as_type(text, arrow::utf8()),
    large_utf8 = as_type(text, arrow::large_utf8()), dictionary = arrow::Array$create(factor(text)),
    unsigned_codes = as_type(factor(text), arrow::dictionary(arrow::uint32(), arrow::large_utf8())),
    ordered = arrow::Array$create(ordered(text)), binary = as_type(text, arrow::binary()),
    large_binary = as_type(text, arrow::large_binary()),
    fixed_binary = as_type(text, arrow::fixed_size_binary(1)),
    list = arrow::Array$create(list(1:2, NULL, 3L, 4L)),
    large_list = arrow::Array$create(list(1:2, NULL, 3L, 4L), arrow::large_list_of(arrow::int32())),
    fixed_list = arrow::Array$create(
      rep(list(1:2), 4), arrow::fixed_size_list_of(arrow::int32(), 2)
    ),
    map = arrow::Array$create(
      rep(list(data.frame(key = "k", value = 1L)), 4), arrow::map_of(arrow::utf8(), arrow::int32())
    ),
    struct = arrow::Array$create(data.frame(whole, text)),
    units = arrow::Array$create(units::set_units(whole / 2, "km")),
    labelled = arrow::Array$create(haven::labelled_spss(c(1, 99, 4, 7), na_values = 99)),
    broken_down = arrow::Array$create(as.POSIXlt(.POSIXct(whole, "UTC")))
  ))
}

written <- function(object, source, ...) {
  dataset <- predict(object, source, ..., path = withr::local_tempfile())
  arrow::Scanner$create(dataset, use_threads = FALSE)$ToTable()
}

# What Parquet itself makes of a column, as it has no whole seconds, for one.
through_parquet <- function(array) {
  file <- withr::local_tempfile()
  arrow::write_parquet(arrow::arrow_table(x = array), file)
  arrow::read_parquet(file, as_data_frame = FALSE, mmap = FALSE)$x
}

in_memory <- function(table) {
  withr::local_options(arrow.int64_downcast = FALSE)
  # arrow can read neither of these.
  if (table$x$type == arrow::float16()) {
    table$x <- table$x$cast(arrow::float64())
  }
  if (grepl("uint32", table$x$type$ToString()) && inherits(table$x$type, "DictionaryType")) {
    table$x <- table$x$cast(arrow::dictionary())
  }
  as.data.frame(as.data.frame(table))
}

# Labels as text, and anything else as numbers or seconds.
bare <- function(x) {
  x <- standard_column(x)
  if (is.factor(x) || is.character(x)) {
    return(as.character(x))
  }
  x <- if (inherits(x, "Date")) 86400 * unclass(x) else x
  if (inherits(x, "difftime")) as.double(x, units = "secs") else as_doubles(x)
}

quiet_fit <- function(x, method, ...) {
  suppressWarnings(smelt::preProcess(x, method, ...), classes = "smelt_warning")
}

test_that("a column of any type that is passed along keeps its type and digits", {
  examples <- arrow_examples()
  other <- c(1, NA, 2, 6)
  fits <- list(
    quiet_fit(data.frame(other), "medianImpute"),
    seeded_forest(data.frame(other), gl(2, 2), ntree = 3)
  )
  source <- do.call(arrow::arrow_table, c(examples, list(other = other)))
  for (result in lapply(fits, written, source)) {
    for (name in names(examples)) {
      expect_true(result[[name]]$Equals(through_parquet(examples[[name]])), info = name)
    }
  }
})

test_that("a complete column of any type is left as it is by an imputer", {
  examples <- arrow_examples()
  examples <- examples[setdiff(names(examples), c("null", "labelled"))]
  source <- do.call(arrow::arrow_table, lapply(examples, `[`, c(1, 3, 4)))
  labels <- c("boolean", "utf8", "large_utf8")
  numbers <- names(source)[as_any_table(source)$kinds %in% setdiff(numeric_kinds, "logical")]
  fit <- quiet_fit(source, list(meanImpute = numbers, modeImpute = labels))
  result <- written(fit, source)
  for (name in names(source)) {
    expect_true(result[[name]]$Equals(through_parquet(source[[name]])), info = name)
  }
})

test_that("a column of any type is used as it is in memory", {
  withr::local_timezone("UTC")
  examples <- arrow_examples()
  methods <- list(
    list(medianImpute = "x"), list(meanImpute = "x"), "modeImpute", c("center", "scale"),
    "dateParts", "oneHot"
  )
  for (name in names(examples)) {
    source <- arrow::arrow_table(x = examples[[name]], id = 1:4 / 2)
    whole <- in_memory(source)
    kind <- as_table(whole)$kinds[1]
    has_mean <- kind %in% setdiff(numeric_kinds, "logical")
    is_taken <- c(TRUE, has_mean, TRUE, TRUE, kind %in% calendar_kinds, TRUE)
    for (method in methods[!is_taken]) {
      expect_smelt_error(quiet_fit(source, method), "x", "data")
    }
    for (method in methods[is_taken]) {
      info <- paste(name, toString(c(names(method), method)))
      expected <- predict(quiet_fit(whole, method), whole)
      for (fit in list(quiet_fit(source, method), quiet_fit(whole, method))) {
        found <- written(fit, source)
        expect_identical(names(found), names(expected), info = info)
        for (column in names(expected)[as_table(expected)$kinds != "other"]) {
          values <- in_memory(arrow::arrow_table(x = found[[column]]))$x
          expect_equal(bare(values), bare(expected[[column]]), tolerance = 1e-14, info = info)
        }
      }
    }
    if (as_table(whole)$kinds[1] != "other") {
      forest <- seeded_forest(whole[rep(1:4, 3), ], 1:12, ntree = 5, nodesize = 1)
      expect_identical(written(forest, source)$.pred$as_vector(), unname(predict(forest, whole)))
    }
  }
})

test_that("an imputed column keeps every digit, and its type if that can hold the fill", {
  examples <- arrow_examples()
  kept <- c(
    "int64", "uint64", "decimal32", "decimal64", "decimal128", "decimal256", "date32", "date64",
    "time32", "time64", "seconds", "clock", "nanos", "offset", "duration_s", "duration_ms",
    "duration_ns", "units", "float64"
  )
  source <- do.call(arrow::arrow_table, examples[kept])
  result <- written(smelt::preProcess(source, list(medianImpute = kept)), source)
  for (name in kept) {
    expect_identical(result[[name]]$null_count, 0L, info = name)
    expect_true(result[[name]][-2]$Equals(through_parquet(examples[[name]][-2])), info = name)
  }

  millis <- arrow::Array$create(
    c(250, NA, 1500, 900)
  )$cast(arrow::int64())$cast(arrow::duration("ms"))
  source <- arrow::arrow_table(x = millis)
  found <- written(smelt::preProcess(source, list(meanImpute = "x")), source)$x$as_vector()
  expect_close(as.double(found), c(0.25, 2.65 / 3, 1.5, 0.9), 1e-9)
})

test_that("predictions keep the response's fractions and units", {
  needs("arrow", "units", "hms")
  x <- mtcars[c("wt", "hp")]
  responses <- list(
    as.difftime(mtcars$mpg / 7, units = "secs"), as.difftime(mtcars$mpg * 1e4, units = "days"),
    hms::hms(mtcars$mpg), .POSIXct(1.7e9 + mtcars$mpg, "Asia/Tokyo"),
    units::set_units(mtcars$mpg, "km")
  )
  for (y in responses) {
    forest <- seeded_forest(x, y, ntree = 9)
    found <- written(forest, arrow::arrow_table(x))$.pred$as_vector()
    expect_close(bare(found), bare(predict(forest, x)), 1e-7)
    expect_identical(class(found), class(y))
    expect_identical(attr(found, "tzone"), attr(y, "tzone"))
  }
})

test_that("a fit on a source knows its columns' units", {
  needs("arrow", "units")
  km <- data.frame(x = units::set_units(c(1, 5, 20, 30, NA), "km"))
  metres <- data.frame(x = units::set_units(km$x, "m"))
  source <- arrow::arrow_table(km)
  expect_close(predict(smelt::preProcess(source, "center"), metres), c(-13, -9, 6, 16, NA))
  expect_equal(
    written(smelt::preProcess(source, "meanImpute"), arrow::arrow_table(metres))$x$as_vector(),
    units::set_units(c(1, 5, 20, 30, 14) * 1000, "m")
  )
})

test_that("a timestamp's parts are those of its own zone, or of its clock if it has none", {
  needs("arrow")
  withr::local_timezone("America/New_York")
  stamps <- function(zone) {
    seconds <- arrow::Array$create(1704069000, arrow::int64())
    arrow::arrow_table(x = seconds$cast(arrow::timestamp("s", zone)))
  }
  clock <- function(training, source) {
    found <- written(smelt::preProcess(training, "dateParts"), source)
    unlist(as.data.frame(found)[c("x_day", "x_hour", "x_minute")], use.names = FALSE)
  }
  expect_identical(clock(stamps(""), stamps("")), c(1, 0, 30))
  expect_identical(clock(stamps("+05:30"), stamps("+05:30")), c(1, 6, 0))
  expect_identical(clock(as.data.frame(stamps("-03:00")), stamps("UTC")), c(31, 21, 30))
  in_tokyo <- data.frame(x = as.POSIXct("2024-06-01", "Asia/Tokyo"))
  expect_identical(clock(in_tokyo, stamps("")), c(1, 0, 30))
  # arrow writes R's local times without a zone, as instants.
  local <- data.frame(x = as.POSIXct("2024-01-01 00:30"))
  expect_identical(clock(local, arrow::arrow_table(local)), c(1, 0, 30))
})

test_that("a copied column keeps its R attributes", {
  needs("arrow")
  whole <- data.frame(x = c(1, 3), note = structure(c(2, 4), label = "A note"))
  result <- written(smelt::preProcess(whole["x"]), arrow::arrow_table(whole))
  expect_identical(as.data.frame(result)$note, whole$note)
})

test_that("the types that only other programs write are passed along, read or refused by name", {
  needs("arrow")
  source <- arrow::open_dataset(test_path("fixtures", "foreign-types.arrow"), format = "arrow")
  fit <- smelt::preProcess(source, list(medianImpute = "x", modeImpute = "view", oneHot = "codes"))
  result <- predict(fit, source, path = withr::local_tempfile())
  copied <- c("bytes", "json", "uuid")
  expect_identical(result$schema[copied]$ToString(), source$schema[copied]$ToString())
  found <- arrow::Scanner$create(result, c("x", "view", "codes.p"))$ToTable()
  expect_identical(
    lapply(found$columns, arrow_vector), list(c(1, 2, 2, 6), c("b", "b", "a", "b"), c(1, NA, 0, 1))
  )
  expect_smelt_error(smelt::sample_rows(source, 2), "json and uuid", "data")
})

test_that("keys that differ only in their last digit count as distinct", {
  source <- do.call(arrow::arrow_table, arrow_examples()[c("int64", "uint64", "decimal128")])
  expect_identical(smelt::nearZeroVar(source, saveMetrics = TRUE)$percentUnique, rep(75, 3))
  expect_null(smelt::preProcess(source, c("zv", "nzv"))$method$remove)
})
