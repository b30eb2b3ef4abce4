# What a fitted object keeps of the user's values. data.table edits vectors and their names in
# place, and a function that was defined inside another holds that one's whole frame.

# A deep copy of `x`, in which functions hold only the variables that they use. `frames` records
# the environments copied so far, so that functions can call each other and themselves.
self_contained <- function(x, frames = utils::hashtab("address")) {
  if (is.list(x)) {
    rapply(duplicate(x), slim_function, "function", how = "replace", frames = frames)
  } else if (is.function(x)) {
    slim_function(x, frames)
  } else {
    duplicate(x)
  }
}

# No reading of the code tells which variables these will look up, or change.
dynamic_lookups <- c(
  "get", "get0", "mget", "exists", "eval", "evalq", "environment", "parent.env", "UseMethod",
  "as.formula", "glue", "<<-", "assign"
)

slim_function <- function(f, frames) {
  env <- environment(f)
  if (is.null(env) || is_top_level(env)) {
    return(f)
  }
  used <- free_names(call("function", formals(f), body(f)))
  if (any(dynamic_lookups %in% used[names(used) == "function"]) || isS4(f)) {
    return(f)
  }
  f <- utils::removeSource(f)
  environment(f) <- slim_scope(env, used, frames)
  f
}

# The user's workspace changes, so it is copied from like any frame.
is_top_level <- function(env) {
  identical(env, emptyenv()) || (identical(env, topenv(env)) && !identical(env, globalenv()))
}

# A copy of `env` and its local parents, with only the variables `used`.
slim_scope <- function(env, used, frames = utils::hashtab("address")) {
  for (index in seq_along(used)) {
    keep_variable(used[[index]], names(used)[index], env, frames)
  }
  if (length(frames) == 0) topenv(env) else copied_frame(env, frames)
}

copied_frame <- function(env, frames) {
  if (is_top_level(env)) {
    return(env)
  }
  if (is.null(frames[[env]])) {
    parent <- if (identical(env, globalenv())) env else copied_frame(parent.env(env), frames)
    frames[[env]] <- new.env(parent = parent)
  }
  frames[[env]]
}

keep_variable <- function(name, mode, env, frames) {
  while (!is_top_level(env)) {
    # An argument that is missing or fails can't have been used.
    found <- if (env_has(env, name)) tryCatch(read_binding(name, env), error = function(e) NULL)
    if (!is.null(found) && (mode == "any" || is.function(found[[1]]))) {
      copy <- copied_frame(env, frames)
      if (!env_has(copy, name)) {
        # Binding the name first ends the recursion of a function that calls itself.
        copy[[name]] <- NULL
        value <- self_contained(found[[1]], frames)
        copy[[name]] <- if (name == "...") as_dots(value) else value
        # A string may name a function, as in do.call(name, arguments).
        if (is_string(value)) {
          slim_scope(env, free_names(value), frames)
        }
      }
      break
    }
    env <- if (identical(env, globalenv())) emptyenv() else parent.env(env)
  }
}

read_binding <- function(name, env) {
  list(if (name == "...") eval(as.call(list(list, quote(...))), env) else get(name, env))
}

as_dots <- function(values) {
  do.call(function(...) environment(), values, quote = TRUE, envir = baseenv())[["..."]]
}

# The names that `code` may look up outside itself, each named by the mode that it is looked up in.
free_names <- function(code) {
  if (is.symbol(code)) {
    return(if (!is_missing(code)) c(any = sub("^[.][.][0-9]+$", "...", as.character(code))))
  }
  if (is_string(code) && !is.na(code) && nchar(code, "bytes") %in% 1:256) {
    return(c("function" = code))
  }
  if (!is.call(code)) {
    return(NULL)
  }
  parts <- unname(as.list(code))
  if (!is.symbol(parts[[1]])) {
    return(free_in_each(parts))
  }
  head <- as.character(parts[[1]])
  c("function" = head, switch(head,
    "::" = ,
    ":::" = c("function" = intersect(as.character(parts[[3]]), dynamic_lookups)),
    "$" = ,
    "@" = free_names(parts[[2]]),
    "function" = unbound(free_in_each(c(as.list(parts[[2]]), parts[3])), names(parts[[2]])),
    "{" = free_in_sequence(parts[-1]),
    "<-" = ,
    "=" = c(free_in_target(parts[[2]]), free_names(parts[[3]])),
    free_in_each(parts[-1])
  ))
}

free_in_each <- function(parts) {
  unlist(lapply(unname(parts), free_names))
}

# A call passes over a local variable that is not a function, so those names stay.
unbound <- function(used, bound) {
  used[names(used) == "function" | !used %in% bound]
}

free_in_sequence <- function(statements) {
  used <- NULL
  for (statement in rev(statements)) {
    if (is_call(statement, c("<-", "=")) && is.symbol(statement[[2]])) {
      used <- unbound(used, as.character(statement[[2]]))
    }
    used <- c(free_names(statement), used)
  }
  used
}

free_in_target <- function(target) {
  if (is.call(target)) c("function" = paste0(deparse1(target[[1]]), "<-"), free_names(target))
}
