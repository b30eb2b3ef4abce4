# Numeric columns that a reader took for text, for their decimal commas, a currency or a stray
# entry.

# The patterns match bytes, of UTF-8 or of Windows' Western encoding.
currency_pattern <- paste0(
  "(?:[a-z]{0,2}[$]|\\xc2?[\\xa2-\\xa5]|\\x80|\\xe2\\x82[\\xa0-\\xbf]|",
  "\\xe5\\x86\\x86|\\xe5\\x85\\x83|(?-i:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|RUB|Rs[.]?|kr[.]?))"
)
space_pattern <- "(?:\\s|\\xc2?\\xa0|\\xe2\\x80\\xaf)"
sign_pattern <- "(?:[-+]|\\xe2\\x88\\x92)?"
digits_pattern <- paste0(
  "(?:[0-9]{1,3}(?:(?:'|", space_pattern, ")[0-9]{3})+(?:[.,][0-9]+)?|[0-9][0-9.,]*|[.,][0-9]+)"
)
number_pattern <- paste0(
  "^\\s*[(]?", sign_pattern, "(?:", currency_pattern, space_pattern, "*[(]?", sign_pattern, ")?",
  digits_pattern, "(?:e[-+]?[0-9]+)?(?:", space_pattern, "*(?:%|", currency_pattern, "))?[)]?\\s*$"
)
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
  if (have_one_unit(values)) {
    return(values[!are_blank(values)][1])
  }
  if (sum(matches(number_pattern, first_of(values, 100))) < 2) {
    return(NULL)
  }
  is_number <- matches(number_pattern, values)
  numbers <- values[is_number]
  strays <- values[!is_number]
  words <- strays[!matches(missing_pattern, strays)]
  # Leading zeros and several dots mark codes, dates and versions.
  is_code <- any(matches("^0[0-9]|^[0-9]*[.][0-9]*[.][0-9.]*$", numbers))
  if (is_code || length(numbers) < many_numbers || length(words) > length(numbers) / 9) {
    return(NULL)
  }
  signs <- c(numbers[!are_plain_numbers(numbers)], strays, numbers[matches("[.]", numbers)])
  if (length(signs) > 0) signs[1]
}

# Whether R could read each as a number.
are_plain_numbers <- function(values) {
  matches("^\\s*[-+]?[0-9.]+(e[-+]?[0-9]+)?\\s*$", values)
}

# Whether the `values` are measurements such as "21.5 kg". A few whole ones may be a scale.
have_one_unit <- function(values) {
  unit <- "([^-0-9.,\\s]{1,8}[23]?)"
  pattern <- paste0("^\\s*", sign_pattern, digits_pattern, space_pattern, "*", unit, "\\s*$")
  if (length(values) < many_numbers || sum(matches(pattern, first_of(values, 10))) < 2) {
    return(FALSE)
  }
  values <- values[!matches(missing_pattern, values)]
  units <- sub(pattern, "\\1", values, perl = TRUE, useBytes = TRUE)
  is_fine <- length(values) >= many_levels || any(matches("[0-9][.,][0-9]", values))
  is_fine && length(values) >= many_numbers && all(units == units[1])
}

# Columns that are only passed over draw a warning, and those that are `used` an error.
check_misread <- function(table, columns = seq_along(table$names), used = columns) {
  if (!any(table$kinds[columns] %in% c("text", "factor"))) {
    return(invisible())
  }
  for (column in columns[table$kinds[columns] == "text"]) {
    value <- misread_value(unique(as.character(table$data[[column]])))
    report_misread(table$names[column], value, is_error = column %in% used)
  }
  factors <- columns[table$kinds[columns] == "factor"]
  levels <- lapply(table$data[factors], attr, "levels")
  for (index in which(lengths(levels) >= many_levels)) {
    name <- table$names[factors[index]]
    report_misread(name, misread_value(levels[[index]]), is_error = FALSE)
    dates <- levels[[index]][!are_blank(levels[[index]])]
    if (matches(iso_pattern, dates[1]) && all(matches(iso_pattern, dates))) {
      warn_smelt(c(
        "Column {.field {name}} is a factor of dates, so each date counts as a label of its own.",
        i = "Convert it to dates, or give a recipe {.code strings_as_factors = FALSE}."
      ))
    }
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
  c(values[!are_plain_numbers(values)], values)[1]
}
