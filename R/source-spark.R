# The Spark engine. Columns are renamed c1, c2, ... through Spark's API before any expression
# mentions them, so users' names never enter SQL.

spark_types <- list(
  Boolean = logical(), Null = logical(), String = character(), Varchar = character(),
  Char = character(), Date = .Date(numeric()), Timestamp = .POSIXct(numeric(), "UTC"),
  # As `engine_clock`.
  TimestampNTZ = .POSIXct(numeric(), c(engine = "UTC")),
  DayTimeInterval = .difftime(numeric(), "secs"), Byte = numeric(), Short = numeric(),
  Integer = numeric(), Long = numeric(), Float = numeric(), Double = numeric(), Decimal = numeric()
)

# As arrow_spacing() gives them.
spark_spacings <- c(
  Double = 0, Long = 1, Date = 1, Timestamp = 1e-6, TimestampNTZ = 1e-6, DayTimeInterval = 1e-6
)

spark_prototype <- function(x) {
  check_package("sparklyr", "A Spark table")
  check_spark(x)
  fields <- unname(sparklyr::sdf_schema(x))
  declared <- vapply(fields, `[[`, "", "type")
  types <- sub("Type.*", "", declared)
  columns <- lapply(types, function(type) spark_types[[type]] %||% list())
  names(columns) <- vapply(fields, `[[`, "", "name")
  is_decimal <- types == "Decimal"
  digits <- function(group) as.double(sub(".*[(](.*),(.*)[)]", group, declared[is_decimal]))
  # An interval of whole days, hours or minutes has another last field than 3.
  is_coarse <- types == "DayTimeInterval" & !endsWith(declared, ",3)")
  spacings <- replace(unname(spark_spacings[types]), is_coarse, NA)
  structure(
    as_plain_frame(columns, 0L),
    spark_types = types, spacings = replace(spacings, is_decimal, 10^-digits("\\2")),
    bounds = replace(rep(2^63, length(types)), is_decimal, 10^(digits("\\1") - digits("\\2")))
  )
}

check_spark <- function(x) {
  if (inherits(x, "tbl_pyspark")) {
    stop_engine("Spark Connect is not supported. Use a classic connection of sparklyr's.")
  }
  version <- sparklyr::spark_version(sparklyr::spark_connection(x))
  if (version < "3.1") {
    stop_engine("smelt needs Spark 3.1 or later, not {format(version)}.")
  }
}

spark_renamed <- function(x) {
  frame <- sparklyr::spark_dataframe(x)
  columns <- seq_along(sparklyr::invoke(frame, "columns"))
  sparklyr::invoke(frame, "toDF", as.list(spark_names(columns)))
}

spark_names <- function(columns) {
  paste0("c", columns, recycle0 = TRUE)
}

spark_select <- function(frame, expressions) {
  sparklyr::invoke(frame, "selectExpr", as.list(expressions))
}

# Expressions that hand the `columns` to R as doubles, text or flags.
spark_readers <- function(prototype, columns) {
  formats <- c(
    date = "CAST(unix_date(%s) AS DOUBLE)", number = "CAST(%s AS DOUBLE)",
    time = "CAST(%s AS DOUBLE)", text = "CAST(%s AS STRING)", logical = "CAST(%s AS BOOLEAN)",
    duration = "CAST(CAST(CAST(%s AS INTERVAL SECOND) AS DECIMAL(25, 6)) AS DOUBLE)"
  )[column_kinds(prototype[columns])]
  formats[attr(prototype, "spark_types")[columns] == "TimestampNTZ"] <-
    "CAST(timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', %s) AS DOUBLE) / 1e6"
  names <- spark_names(columns)
  paste(sprintf(formats, names), "AS", names, recycle0 = TRUE)
}

# Runs `work(data, context)` on the executors, a partition at a time.
spark_map <- function(frame, work, context, types) {
  sparklyr::spark_apply(
    sparklyr::sdf_register(frame), on_executor,
    columns = as.list(types), context = list(work = work, context = context), memory = FALSE
  )
}

on_executor <- function(data, task) {
  # Spark already runs a task on each core.
  local_options(smelt.threads = getOption("smelt.threads", 1))
  task$work(data, task$context)
}

like_prototype <- function(data, prototype) {
  restored <- Map(`attributes<-`, data[seq_along(prototype)], lapply(prototype, attributes))
  as_plain_frame(restored, nrow(data))
}

spark_scan <- function(stream, columns, requests) {
  x <- stream$source
  check_package("jsonlite", "A Spark table")
  prototype <- spark_prototype(x)
  check_scalar_columns(stream, columns)
  # A sample keeps every digit of its 64-bit integers, which travel as text.
  long <- if (!is.null(requests$sample)) which(attr(prototype, "spark_types") == "Long")
  prototype[c(long, stream$as_text)] <- list(character())
  frame <- spark_select(spark_renamed(x), spark_readers(prototype, columns))
  context <- list(prototype = prototype[columns], requests = requests)
  parts <- spark_map(frame, summarise_partition, context, c(summary = "character"))
  total <- NULL
  for (text in sparklyr::sdf_collect(parts)$summary) {
    part <- unserialize(memDecompress(jsonlite::base64_dec(text), "gzip"))
    if (inherits(part, "error")) {
      stop(part)
    }
    total <- merge_batches(total, part, requests)
  }
  for (column in if (!is.null(total)) long) {
    total$answers$sample$values[[column]] <- read_long(total$answers$sample$values[[column]])
  }
  total
}

read_long <- function(text) {
  if (all(abs(as.double(text)) < 2^53, na.rm = TRUE)) {
    return(as.double(text))
  }
  check_package("bit64", "Reading a column of 64-bit integers")
  bit64::as.integer64(text)
}

summarise_partition <- function(data, context) {
  found <- tryCatch(
    if (NROW(data) > 0) summarise_batch(like_prototype(data, context$prototype), context$requests),
    error = identity
  )
  data.frame(summary = jsonlite::base64_enc(memCompress(serialize(found, NULL), "gzip")))
}

# The columns that are copied or filled travel through R as one text, which keeps every digit.
spark_write <- function(x, job, path, overwrite) {
  check_no_path(path, overwrite)
  check_spark_names(job$outputs)
  is_computed <- is.na(job$sources)
  outputs <- spark_names(job$sources)
  frame <- spark_renamed(x)
  if (any(is_computed)) {
    prototype <- spark_prototype(x)
    kept <- union(job$sources[!is_computed], job$originals[!is.na(job$originals)])
    # JSON has only text for keys, so a map travels as its entries.
    maps <- which(attr(prototype, "spark_types") == "Map")
    formats <- c("%s", "map_entries(%1$s) AS %1$s")[1 + kept %in% maps]
    kept <- sprintf(formats, spark_names(kept))
    formats <- ifelse(job$sources %in% maps, "map_from_entries(copied.%s)", "copied.%s")
    outputs <- sprintf(formats, outputs)
    outputs[is_computed] <- spark_writers(frame, job)
    frame <- spark_compute(frame, c("0 AS none", kept), prototype, job)
  }
  result <- sparklyr::invoke(spark_select(frame, outputs), "toDF", as.list(job$outputs))
  sparklyr::sdf_register(result)
}

check_spark_names <- function(names) {
  refused <- names[matches("[`'\"?]", names)]
  if (length(refused) > 0) {
    stop_data(
      "A sparklyr table can't hold the quotes or question marks in {.field {refused}}.",
      column = refused
    )
  }
  alike <- names[tolower(names) %in% tolower(names)[duplicated(tolower(names))]]
  if (length(alike) > 0) {
    stop_data("Spark ignores case, so it can't tell {.field {alike}} apart.", column = alike)
  }
}

# Expressions for the computed columns, which R hands over as doubles, text or flags.
spark_writers <- function(frame, job) {
  is_clock <- vapply(job$prototypes, function(x) identical(attr(x, "tzone"), engine_clock), NA)
  formats <- c(
    Date = "date_from_unix_date(CAST(floor(%s) AS INT))",
    POSIXct = "timestamp_micros(CAST(round(%s * 1e6) AS LONG))",
    difftime = "make_dt_interval(0, 0, 0, CAST(%s AS DECIMAL(18, 6)))"
  )[job$types]
  formats[is_clock] <-
    "TIMESTAMP_NTZ '1970-01-01 00:00:00' + make_dt_interval(0, 0, 0, CAST(%s AS DECIMAL(18, 6)))"
  values <- sprintf(replace(formats, is.na(formats), "%s"), paste0("r", seq_along(formats)))
  # A schema's apply() has overloads that fit a name, of which sparklyr takes whichever comes first.
  fields <- sparklyr::invoke(sparklyr::invoke(frame, "schema"), "fields")
  for (index in which(!is.na(job$originals))) {
    original <- spark_names(job$originals[index])
    field <- fields[[job$originals[index]]]
    type <- sparklyr::invoke(sparklyr::invoke(field, "dataType"), "sql")
    value <- sprintf(if (type == "BIGINT") "bround(%s)" else "%s", values[index])
    # R's missing text includes blanks.
    if (job$types[index] != "character") {
      values[index] <- sprintf("coalesce(copied.%s, CAST(%s AS %s))", original, value, type)
    }
  }
  values
}

spark_compute <- function(frame, copied, prototype, job) {
  time <- "yyyy-MM-dd\\'T\\'HH:mm:ss.SSSSSS"
  packing <- sprintf(
    "to_json(struct(%s), map('timestampFormat', '%sXXX', 'timestampNTZFormat', '%s')) AS copied",
    toString(copied), time, time
  )
  types <- replace(job$types, job$types %in% c("factor", "ordered"), "character")
  types[!types %in% c("character", "logical")] <- "double"
  types <- set_names(c(types, "character"), c(paste0("r", seq_along(types)), "copied"))
  result <- spark_map(
    spark_select(frame, c(spark_readers(prototype, job$inputs), packing)), predict_partition,
    list(prototype = prototype[job$inputs], job = job), types
  )
  connection <- sparklyr::spark_connection(frame)
  call <- function(...) sparklyr::invoke_static(connection, "org.apache.spark.sql.functions", ...)
  schema <- sparklyr::invoke(spark_select(frame, copied), "schema")
  unpacked <- call("from_json", call("col", "copied"), schema)
  sparklyr::invoke(sparklyr::spark_dataframe(result), "withColumn", "copied", unpacked)
}

predict_partition <- function(data, context) {
  if (NROW(data) == 0) {
    return(data.frame())
  }
  columns <- run_job(like_prototype(data, context$prototype), context$job)
  columns <- lapply(columns, function(x) {
    x <- if (inherits(x, "difftime")) as.double(x, units = "secs") else x
    if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  })
  names(columns) <- paste0("r", seq_along(columns))
  as_plain_frame(c(columns, list(copied = data$copied)), nrow(data))
}
