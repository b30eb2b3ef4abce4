# smelt's names mask those of randomForest, and a few of ggplot2, dplyr and
# ranger. A call that is not about a smelt forest goes on to the masked function.

# Repeats the caller's call on the owner of `name`. The first argument `x` is not
# evaluated again; the others stay as written, since some are read from the call.
hand_back <- function(name, x) {
  owner <- if (!missing(x) && inherits(x, "randomForest")) {
    check_package("randomForest", "This object")
    getExportedValue("randomForest", name)
  } else {
    masked_function(name)
  }
  if (is.null(owner)) {
    stop_argument("{.fn {name}} needs a forest from {.fn randomForest}.", arg = "x")
  }
  caller <- sys.parent()
  env <- parent.frame(2)
  first <- names(formals(sys.function(caller)))[1]
  if (first == "...") {
    return(eval(as.call(list(owner, quote(...))), parent.frame()))
  }
  call <- match.call(sys.function(caller), sys.call(caller), envir = env)
  call[[1]] <- owner
  if (!missing(x)) {
    label <- expression_label(slim_call(call)[[first]])
    env <- list2env(set_names(list(x), label), parent = env)
    call[[first]] <- as.name(label)
    names(call)[names(call) == first] <- ""
  }
  eval(call, env)
}

masked_function <- function(name) {
  # randomForest's own would only refuse what is no forest, and may mask a better one.
  for (place in setdiff(search(), c(".GlobalEnv", "package:smelt", "package:randomForest"))) {
    found <- get0(name, as.environment(place), mode = "function", inherits = FALSE)
    if (!is.null(found) && !identical(topenv(environment(found)), topenv())) {
      return(found)
    }
  }
}
