# Growing a forest's trees on mirai daemons. Each tree depends only on the seed and its index.

# NULL, or the `profile` of the daemons to use.
daemon_settings <- function(daemons) {
  ok <- is_bool(daemons) || is_string(daemons)
  if (!isFALSE(check_that(ok, daemons, "TRUE, FALSE or a compute profile's name", "daemons"))) {
    check_package("mirai", "Growing on daemons", version = "2.6.0")
    list(daemons = list(profile = if (is_string(daemons)) daemons))
  }
}

grow_trees <- function(frame, response, sampling, settings) {
  run_core(rust_grow, frame, response, sampling, settings, task = "Growing trees")
}

grow_on_daemons <- function(frame, response, sampling, settings) {
  profile <- settings$daemons$profile
  connected <- function() mirai::status(.compute = profile)$connections
  count <- min(connected(), settings$ntree)
  if (count == 0) {
    stop_engine(c("No daemon is connected.", i = "Start some with {.fn mirai::daemons}."))
  }
  ends <- round(seq(0, settings$ntree, length.out = count + 1))
  version <- getNamespaceVersion("smelt")
  threads <- getOption("smelt.threads")
  tasks <- list()
  on.exit(lapply(tasks, mirai::stop_mirai))
  for (index in seq_len(count)) {
    part <- settings
    part[c("first_tree", "ntree", "ranks")] <- list(ends[index], diff(ends)[index], NULL)
    inputs <- list(frame, response, sampling, part)
    tasks[[index]] <- mirai::mirai(
      utils::getFromNamespace("grow_part", "smelt")(version, inputs, threads),
      .args = list(version = version, inputs = inputs, threads = threads), .compute = profile
    )
  }
  parts <- await_parts(tasks, connected)
  gather <- function(field) do.call(c, lapply(parts, `[[`, field))
  pieces <- lapply(parts, `[[`, "contributions")
  importance <- call_core(rust_pool_importance, frame, response, sampling, settings, pieces)
  c(
    lapply(set_names(c("trees", "nodes", "out_of_bag", "inbag")), gather),
    list(importance = importance, seen = parts[[1]]$seen)
  )
}

grow_part <- function(version, inputs, threads) {
  if (!identical(version, getNamespaceVersion("smelt"))) {
    stop_engine("This daemon has another version of smelt.")
  }
  local_threads(threads)
  do.call(grow_trees, inputs)
}

await_parts <- function(tasks, connected) {
  repeat {
    is_waiting <- vapply(tasks, mirai::unresolved, TRUE)
    parts <- lapply(tasks[!is_waiting], `[[`, "data")
    failure <- Find(mirai::is_error_value, parts)
    if (!is.null(failure) || (any(is_waiting) && connected() == 0)) {
      stop_engine(c(
        "A daemon did not grow its trees, so there is no forest.",
        x = if (mirai::is_mirai_error(failure)) "{conditionMessage(failure)}" else "It died."
      ))
    }
    if (!any(is_waiting)) {
      return(parts)
    }
    Sys.sleep(0.02)
  }
}
