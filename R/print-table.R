# Tables as a reader wants them: rounded, without empty columns, and within 80 characters.

print_table <- function(table, digits = 3, most = 30) {
  shown <- utils::head(table[!vapply(table, function(x) all(is.na(x)), TRUE)], most)
  cells <- Map(function(x, name) {
    text <- if (is.double(x)) vapply(x, format, "", digits = digits) else printable(x)
    format(
      c(printable(name), replace(text, is.na(x), "")),
      justify = if (is.numeric(x)) "right" else "left"
    )
  }, shown, names(shown))
  widths <- vapply(cells, function(text) max(nchar(text, "width")), 1)
  for (column in which(!vapply(shown, is.numeric, TRUE))) {
    room <- max(widths[column] - (sum(widths + 1) - 80), 14)
    if (room < widths[column]) {
      cells[[column]] <- format(cli::ansi_strip(cli::ansi_strtrim(trimws(cells[[column]]), room)))
      widths[column] <- room
    }
  }
  writeLines(trimws(do.call(paste, c(list(""), unname(cells))), "right"))
  if (nrow(table) > most) {
    cat(" ... and", nrow(table) - most, "more rows\n")
  }
}

# Users' names and levels, with any byte that is not valid in their encoding spelt out, as in
# "caf<e9>". R's functions of text refuse such bytes.
printable <- function(x) {
  iconv(enc2utf8(as.character(x)), "UTF-8", "UTF-8", sub = "byte")
}

# Anything else than text or a factor stays as it is.
printable_labels <- function(x) {
  if (is.factor(x)) {
    levels(x) <- printable(levels(x))
  }
  if (is.character(x)) `attributes<-`(printable(x), attributes(x)) else x
}
