# Numeric columns that a reader took for text, for their decimal commas or a stray entry.

number_pattern <- "^\\s*[-+]?([0-9][0-9.,]*|[.,][0-9]+)([eE][-+]?[0-9]+)?\\s*$"
gap_pattern <- "^\\s*(#?n[/.]?a[.]?|nan|null|none|missing|unknown|[-?.]*)\\s*$"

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
  words <- strays[!matches(gap_pattern, strays)]
  is_many <- length(numbers) >= many_numbers
  # Leading zeros and several dots mark codes, dates and versions.
  is_code <- any(matches("^0[0-9]|[.][0-9]*[.][0-9]*$", numbers))
  if (is_code || length(words) > is_many * length(numbers) / 9) {
    return(NULL)
  }
  signs <- c(
    numbers[matches(",", numbers)], strays, if (is_many) numbers[matches("[.]", numbers)]
  )
  if (length(signs) > 0) signs[1]
}

check_misread <- function(table, columns = seq_along(table$names)) {
  for (column in columns[table$kinds[columns] == "text"]) {
    report_misread(table$names[column], misread_value(unique(as.character(table$data[[column]]))))
  }
  factors <- columns[table$kinds[columns] == "factor"]
  levels <- lapply(table$data[factors], attr, "levels")
  for (index in which(lengths(levels) >= many_levels)) {
    report_misread(table$names[factors[index]], misread_value(levels[[index]]), is_factor = TRUE)
  }
}

report_misread <- function(name, value, is_factor = FALSE) {
  message <- c(
    "Column {.field {name}} looks like numbers that were read as text, such as {.val {value}}.",
    i = "Read it again with the right decimal mark and codes for missing values, or convert it."
  )
  if (!is.null(value) && is_factor) {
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
