# How the sweep's calls are listed. A call is code that can name the variables of its table, the
# fixtures, and the exports of the package that it is run for.

entries <- list()
fixtures <- list()

# Lists the named `calls`, or those in the dots, on a `table`.
# * `peers` are packages that run the same code, and `ranger` is its own code for the job. smelt
#   must be `target` times faster than the fastest, on the `peer_sizes`.
# * `default` is the code without the option, whose cost may be exceeded by the factor `limit`.
# * A `main` job also reports how much of it runs on one thread.
add_calls <- function(table, ..., calls = eval(substitute(alist(...))), peers = NULL, ranger = NULL,
                      target = 1, default = NULL, limit = NA, sizes = all_sizes,
                      peer_sizes = sizes, main = FALSE) {
  for (label in names(calls)) {
    name <- paste0(label, " [", table, "]")
    stopifnot(nzchar(label), is.null(entries[[name]]))
    code <- calls[[label]]
    entries[[name]] <<- list(
      name = name, table = table, code = code, target = target, default = default, limit = limit,
      peers = c(sapply(peers, function(peer) code), ranger = ranger), sizes = sizes, main = main,
      peer_sizes = peer_sizes
    )
  }
}

# Objects that calls work on. Each package makes its own when it is first needed, and untimed.
add_fixtures <- function(...) {
  fixtures <<- c(fixtures, eval(substitute(alist(...))))
}

# The `call` with each list of arguments in the dots, under the `label` and that list's name.
variants <- function(label, call, ...) {
  changes <- eval(substitute(alist(...)))
  calls <- lapply(changes, function(change) {
    as.call(utils::modifyList(as.list(call), as.list(change)[-1]))
  })
  stats::setNames(calls, paste(label, names(changes)))
}

# The `template` with each of some `values` in the place of `VALUE`.
for_each <- function(label, values, template) {
  template <- substitute(template)
  calls <- lapply(values, function(value) do.call(substitute, list(template, list(VALUE = value))))
  stats::setNames(calls, paste(label, values))
}

# The calls within `code`, itself included.
calls_in <- function(code) {
  if (is.call(code)) c(list(code), do.call(c, lapply(Filter(is.call, as.list(code)), calls_in)))
}

# Arguments that only label, print or place a result, or that are timed by bench/stream.R.
untimed_arguments <- c(
  "...", "x", "y", "object", "newdata", "method", "verbose", "do.trace", "daemons", "path",
  "overwrite"
)

# Stops unless every export, every method of the registries, and every option of the functions that
# have the most is in some call. S3 methods are listed from their registry, and so stop there.
check_coverage <- function(entries) {
  own <- asNamespace("smelt")
  calls <- do.call(c, lapply(c(lapply(entries, `[[`, "code"), fixtures), calls_in))
  heads <- vapply(calls, function(call) deparse1(call[[1]]), "")
  parts <- function(head) do.call(c, lapply(unname(calls[heads == head]), as.list))
  strings <- function(head) unlist(Filter(is.character, parts(head)))
  absent <- function(head, needed, found) {
    paste0(head, "(", setdiff(needed, found), ")", recycle0 = TRUE)
  }
  options <- function(head, method) {
    absent(head, setdiff(names(formals(method)), untimed_arguments), names(parts(head)))
  }
  types <- unlist(lapply(own$forest_kinds, `[[`, "types"))
  missed <- c(
    setdiff(sub("[.]smelt_forest$", "", getNamespaceExports(own)), heads),
    absent("preProcess", names(own$method_table), strings("preProcess")),
    absent("select_features", names(own$selector_table), strings("select_features")),
    absent("score_features", own$score_names, strings("score_features")),
    absent("predict", types, strings("predict")),
    options("preProcess", own$preProcess), options("randomForest", own$randomForest.default),
    options("predict", own$predict.smelt_forest)
  )
  if (length(missed) > 0) {
    stop("The sweep has no entry for ", toString(missed), ".", call. = FALSE)
  }
}
