local_spark <- function(env = parent.frame()) {
  needs("sparklyr", "arrow", "jsonlite")
  if (!nzchar(Sys.getenv("CI"))) {
    testthat::skip_if_not(nzchar(Sys.getenv("SPARK_HOME")), "SPARK_HOME is not set")
  }
  local_child_library(env)
  withr::local_envvar(SPARK_LOCAL_IP = "127.0.0.1", .local_envir = env)
  withr::local_dir(withr::local_tempdir(.local_envir = env), .local_envir = env)
  config <- sparklyr::spark_config()
  config[c("spark.driver.bindAddress", "spark.driver.host")] <- "127.0.0.1"
  config[c("spark.ui.enabled", "sparklyr.connect.enablehivesupport")] <- FALSE
  config$sparklyr.gateway.wait <- 0.5
  connect <- function(port) {
    config$sparklyr.gateway.port <- port
    # Without its web page, sparklyr warns that it can't find it.
    suppressWarnings(sparklyr::spark_connect("local[2]", config = config))
  }
  # sparklyr fails if it calls just as Spark tries out the port.
  connection <- tryCatch(connect(28880L), error = function(error) connect(28890L))
  withr::defer(sparklyr::spark_disconnect(connection), env)
  connection
}

# A partition for each part, empty ones included.
spark_table <- function(connection, parts, env = parent.frame()) {
  reader <- sparklyr::invoke(sparklyr::spark_session(connection), "read")
  files <- list.files(local_parquet(parts, env), full.names = TRUE)
  frames <- lapply(files, sparklyr::invoke, jobj = reader, method = "parquet")
  sparklyr::sdf_register(Reduce(function(a, b) sparklyr::invoke(a, "union", b), frames))
}

# Through Parquet, since collecting would change types and names.
from_spark <- function(table) {
  folder <- withr::local_tempfile()
  sparklyr::invoke(sparklyr::invoke(sparklyr::spark_dataframe(table), "write"), "parquet", folder)
  read_back(arrow::open_dataset(folder))
}

test_that("Spark tables are summarised and predicted on the executors", {
  needs("bit64")
  connection <- local_spark()
  parts <- lapply(awkward_parts(), function(part) {
    names(part)[2] <- "a.b); DROP TABLE x --"
    part
  })[2:5]
  table <- spark_table(connection, parts)
  whole <- joined(parts)
  expect_identical(sparklyr::sdf_num_partitions(table), 4L)
  method <- c("nzv", "YeoJohnson", "medianImpute", "modeImpute", "oneHot", "pca")
  steps <- expect_same_fit(table, whole, method, passes = 3)
  expect_equal(smelt::screen_features(table), smelt::screen_features(whole))
  expect_equal(smelt::nearZeroVar(table), smelt::nearZeroVar(whole))
  expect_identical(nrow(smelt::sample_rows(table, 7)), 7L)
  expect_smelt_error(smelt::preProcess(table, "knnImpute"), "sample_rows")

  parts <- lapply(parts[1:2], function(part) {
    rows <- seq_len(nrow(part))
    part$key <- bit64::as.integer64("9007199254740993") + rows
    part$day <- as.Date("2020-02-28") + rows
    part$other <- rep_len(c(1 / 3, NA, Inf), nrow(part))
    part
  })
  table <- spark_table(connection, parts)
  whole <- joined(parts)
  predicted <- predict(steps, table)
  expect_s3_class(predicted, "tbl_spark")
  expect_identical(from_spark(predicted), predict(steps, whole))
  quoted <- smelt::preProcess(data.frame(label = "O'Brien"), "oneHot")
  expect_smelt_error(predict(quoted, table), "O'Brien", "data")
  selection <- smelt::screen_features(whole[1:11])
  expect_identical(from_spark(predict(selection, table)), predict(selection, whole))
  forest <- seeded_forest(whole[c(1:2, 7, 11)], factor(whole$count > 2), ntree = 9)
  expected <- cbind(whole, .pred_class = as.character(predict(forest, whole)))
  expect_identical(from_spark(predict(forest, table)), expected)
  pipeline <- smelt::fit_pipeline(count ~ skewed + day, whole, preProcess = "scale", ntree = 9)
  expect_identical(from_spark(predict(pipeline, table))$.pred, unname(predict(pipeline, whole)))
})
