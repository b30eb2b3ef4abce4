# Numeric columns that a reader took for text, for their decimal commas or a stray entry.

number_pattern <- "^\\s*[-+]?([0-9][0-9.,]*|[.,][0-9]+)([eE][-+]?[0-9]+)?\\s*$"
missing_pattern <- "^\\s*(#?n[/.]?a[.]?|nan|null|none|missing|unknown|[-?.]*)\\s*$"

# With so many distinct numbers, a column is no longer a scale such as 1, 2, "3+".
many_numbers <- 10

# A factor may well be meant as one, so it takes more levels, and only draws a warning.
many_levels <- 30

matches <- function(pattern, values) {
  grepl(pattern, values, ignore.case = TRUE, perl = TRUE, useBytes = TRUE)
}

# One of the distinct `values` that shows them to be misread numbers, or NULL.
misread_value <- function(values) {
  values <- values[!is.na(values)]
  if (sum(matches(number_pattern, utils::head(values, 100))) < 2) {
    return(NULL)
  }
  is_number <- matches(number_pattern, values)
  numbers <- values[is_number]
  strays <- values[!is_number]
  words <- strays[!matches(missing_pattern, strays)]
  # Leading zeros and several dots mark codes, dates and versions.
  is_code <- any(matches("^0[0-9]|[.][0-9]*[.][0-9]*$", numbers))
  if (is_code || length(numbers) < many_numbers || length(words) > length(numbers) / 9) {
    return(NULL)
  }
  signs <- c(numbers[matches(",", numbers)], strays, numbers[matches("[.]", numbers)])
  if (length(signs) > 0) signs[1]
}

# Columns that are only passed over draw a warning, and those that are `used` an error.
check_misread <- function(table, columns = seq_along(table$names), used = columns) {
  for (column in columns[table$kinds[columns] == "text"]) {
    value <- misread_value(unique(as.character(table$data[[column]])))
    report_misread(table$names[column], value, is_error = column %in% used)
  }
  factors <- columns[table$kinds[columns] == "factor"]
  levels <- lapply(table$data[factors], attr, "levels")
  for (index in which(lengths(levels) >= many_levels)) {
    report_misread(table$names[factors[index]], misread_value(levels[[index]]), is_error = FALSE)
  }
}

report_misread <- function(name, value, is_error) {
  message <- c(
    "Column {.field {name}} looks like numbers that were read as text, such as {.val {value}}.",
    i = "Read it again with the right decimal mark and codes for missing values, or convert it."
  )
  if (!is.null(value) && !is_error) {
    warn_smelt(message)
  } else if (!is.null(value)) {
    stop_data(c(message, i = "If they are labels, make the column a {.fn factor}."), column = name)
  }
}

# A value to show of a column that should have been numeric.
telling_value <- function(x) {
  values <- unique(as.character(x[!is.na(x)]))
  c(values[!matches(number_pattern, values) | matches(",", values)], values)[1]
}
