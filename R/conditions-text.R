# The text of warnings and messages, after which a job goes on. They are written as cli's templates,
# like errors, but cli takes as long to fill one in as a small table takes to preprocess 20 times.

# A pair of braces, with any pairs within it.
braces_pattern <- "\\{(?:[^{}]++|(?R))*\\}"

# The `templates` with their values from `env`. Values are only ever pasted in, and never read.
fill_templates <- function(templates, env) {
  for (index in seq_along(templates)) {
    parts <- template_parts(templates[[index]])
    templates[[index]] <- paste0(parts$plain, c(fill_braces(parts$braces, env), ""), collapse = "")
  }
  templates
}

# The contents of a template's `braces`, and the `plain` text around them. Each is read only once.
template_parts <- function(template) {
  process$templates <- process$templates %||% utils::hashtab()
  parts <- utils::gethash(process$templates, template)
  if (is.null(parts)) {
    text <- gsub("\\s+", " ", template, perl = TRUE)
    places <- gregexpr(braces_pattern, text, perl = TRUE)[[1]]
    starts <- places[places > 0]
    ends <- starts + attr(places, "match.length")[places > 0] - 1
    parts <- list(
      braces = substr(rep(text, length(starts)), starts + 1, ends - 1),
      plain = substring(text, c(1, ends + 1), c(starts - 1, nchar(text)))
    )
    utils::sethash(process$templates, template, parts)
  }
  parts
}

# A choice of singular and plural follows the latest value before it, or else the first one.
fill_braces <- function(contents, env) {
  is_choice <- startsWith(contents, "?")
  values <- lapply(contents[!is_choice], styled_value, env)
  latest <- pmax.int(cumsum(!is_choice), 1)
  vapply(seq_along(contents), function(index) {
    value <- values[[latest[index]]]
    if (is_choice[index]) plural_form(contents[index], value$count) else as_series(value$items)
  }, "")
}

plural_form <- function(choice, count) {
  forms <- strsplit(paste0(substring(choice, 2), "/"), "/", fixed = TRUE)[[1]]
  forms <- if (length(forms) == 1) c("", forms) else forms
  if (length(forms) == 3) forms[min(count, 2) + 1] else forms[1 + (count != 1)]
}

# The `items` that the `content` of some braces shows, and the `count` that they stand for.
styled_value <- function(content, env, style = NULL) {
  if (!startsWith(content, ".")) {
    value <- eval(str2lang(content), env)
    count <- if (is.numeric(value) && length(value) == 1) unclass(value) else length(value)
    return(list(items = if (!inherits(value, "cli_noprint")) in_style(value, style), count = count))
  }
  space <- regexpr(" ", content, fixed = TRUE)
  style <- substring(content, 2, space - 1)
  inner <- substring(content, space + 1)
  found <- if (startsWith(inner, "{") && endsWith(inner, "}")) {
    styled_value(substring(inner, 2, nchar(inner) - 1), env, style)
  } else {
    list(items = in_style(fill_templates(inner, env), style), count = 1)
  }
  if (style == "or") replace(found, "items", as_series(found$items, "or")) else found
}

in_style <- function(value, style) {
  text <- printable(value)
  switch(style %||% "",
    val = if (is.numeric(value) || is.logical(value)) text else encodeString(text, quote = "\""),
    field = chartr("\n\r\t", "   ", text),
    arg = ,
    code = paste0("`", text, "`", recycle0 = TRUE),
    fn = paste0("`", text, "()`", recycle0 = TRUE),
    cls = paste0("<", paste(text, collapse = "/"), ">"),
    text
  )
}

# "a, b, and c". A long series loses its middle.
as_series <- function(items, word = "and") {
  count <- length(items)
  if (count <= 2) {
    return(paste(items, collapse = paste0(" ", word, " ")))
  }
  first <- if (count > 20) c(items[1:18], cli::symbol$ellipsis, items[count - 1]) else items[-count]
  paste0(paste(first, collapse = ", "), ", ", word, " ", items[count])
}
