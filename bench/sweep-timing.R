# Timing one entry of the sweep.

# Seconds for the repeats of a call, and for those of an option that has a limit.
usual_budget <- 0.03
close_budget <- c(small = 0.25, medium = 0.25, large = 1)

# A peer is stopped when it is this far past its target, but not before so many seconds. The
# small tables need no such cap.
cap_factor <- 1.5
least_cap <- 0.1
fixture_cap <- 5

# A call that takes longer is timed only once.
slow_seconds <- 0.5

quietly <- function(code) {
  sink(nullfile())
  on.exit(sink())
  suppressMessages(suppressWarnings(code))
}

# A function that gives the environment for a package's calls on a table. `variables(table)` are
# that table's own.
new_scopes <- function(variables, fixtures) {
  kept <- new.env()
  remember <- function(key, value) {
    if (is.null(kept[[key]])) assign(key, value, kept)
    kept[[key]]
  }
  function(table, package) {
    remember(paste(table, package), {
      exports <- mget(getNamespaceExports(package), asNamespace(package), inherits = TRUE)
      own <- remember(table, variables(table))
      list2env(c(exports, own, list(fixtures = fixtures)), parent = globalenv())
    })
  }
}

# The value of `code` in a list, or NULL if it was stopped after so many `seconds`. Compiled code
# stops only where it looks for an interrupt, such as after a tree.
within_seconds <- function(seconds, code) {
  due <- Sys.time() + seconds
  on.exit(setTimeLimit())
  setTimeLimit(elapsed = seconds)
  tryCatch(list(code), error = function(error) if (Sys.time() < due - 0.01) stop(error))
}

# Makes the fixtures that `code` names. FALSE if one took over so many `seconds`.
prepare <- function(code, scope, seconds = Inf) {
  needed <- intersect(all.vars(code), names(scope$fixtures))
  for (name in setdiff(needed, names(scope))) {
    making <- scope$fixtures[[name]]
    set.seed(1)
    scope[[name]] <- if (prepare(making, scope, seconds)) {
      within_seconds(seconds, eval(making, new.env(parent = scope)))[[1]]
    }
  }
  !any(vapply(mget(needed, scope), is.null, NA))
}

seconds_of <- function(code, scope) {
  frame <- new.env(parent = scope)
  started <- unclass(Sys.time())
  eval(code, frame)
  unclass(Sys.time()) - started
}

run_once <- function(entry, scope) {
  prepare(entry$code, scope(entry$table, "smelt"))
  seconds_of(entry$code, scope(entry$table, "smelt"))
  NULL
}

# The median seconds of each of some `codes`. They take turns, so that all meet the same state of
# the machine. The `first` runs may load code, and so count only where more would cost too much.
time_in_turns <- function(codes, scopes, budget, size, first = round()) {
  set.seed(1)
  round <- function() unlist(Map(seconds_of, codes, scopes))
  times <- if (min(first) > slow_seconds && size != "small") cbind(first)
  # One collection of garbage must not decide a quick call's time.
  least_rounds <- if (min(first) < slow_seconds || size == "small") 3 else 1
  while (length(times) < least_rounds * length(codes) || sum(times) < budget * length(codes)) {
    times <- cbind(times, round())
  }
  apply(times, 1, stats::median)
}

# The shares of the work that R's own thread does, and that any one thread does while the others
# wait. The second follows from the wall time, so it needs a quiet machine.
serial_shares <- function(code, scope) {
  clocks <- function() {
    own <- scan(sprintf("/proc/self/task/%d/schedstat", Sys.getpid()), quiet = TRUE)[1] / 1e9
    now <- proc.time()
    c(own = own, all = now[["user.self"]] + now[["sys.self"]], wall = now[["elapsed"]])
  }
  before <- clocks()
  seconds <- 0
  while (seconds < 0.3) {
    seconds <- seconds + seconds_of(code, scope)
  }
  spent <- as.list(clocks() - before)
  alone <- if (threads > 1) (threads * spent$wall - spent$all) / (threads - 1) else spent$all
  pmin(pmax(c(spent$own, alone) / spent$all, 0), 1)
}

# randomForest can't be stopped in a regression, so on more rows it leaves those to ranger.
# On the largest tables, ranger is too slow for survival.
peers_of <- function(entry, size, y) {
  is_alone <- !size %in% entry$peer_sizes || (size == "large" && inherits(y, "Surv"))
  peers <- if (!is_alone) entry$peers
  is_left <- "ranger" %in% names(peers) ||
    (size == "large" && "randomForest" %in% all.names(entry$code))
  if (size != "small" && is.numeric(y) && is_left) peers[names(peers) != "randomForest"] else peers
}

# The fastest peer's name and `seconds`, whether it was `capped`, and smelt's seconds beside it.
time_peers <- function(entry, scope, size, ours) {
  cap <- if (size == "small") Inf else max(least_cap, cap_factor * entry$target * ours)
  scopes <- sapply(names(entry$peers), scope, table = entry$table, simplify = FALSE)
  # ranger can hang when it is stopped after one of its threads has finished.
  limit <- function(name, seconds) ifelse(name == "ranger", Inf, seconds)
  is_ready <- unlist(Map(prepare, entry$peers, scopes, limit(names(scopes), fixture_cap)))
  first <- unlist(sapply(names(scopes)[is_ready], simplify = FALSE, function(name) {
    within_seconds(limit(name, cap), seconds_of(entry$peers[[name]], scopes[[name]]))
  }))
  quick <- names(first)
  if (length(quick) == 0) {
    seconds <- if (any(is_ready)) cap else NA
    return(list(name = toString(names(scopes)), seconds = seconds, capped = TRUE, ours = ours))
  }
  times <- time_in_turns(
    c(list(entry$code), entry$peers[quick]), c(scope(entry$table, "smelt"), scopes[quick]),
    usual_budget, size, c(ours, first)
  )
  best <- which.min(times[-1])
  list(name = quick[best], seconds = times[best + 1], capped = FALSE, ours = times[1])
}

# A row for each comparison of an entry, or one for its time alone.
measure_entry <- function(entry, scope, size) {
  own <- scope(entry$table, "smelt")
  entry$peers <- peers_of(entry, size, own$y)
  codes <- c(entry$code, entry$default)
  lapply(codes, prepare, own)
  budget <- if (is.na(entry$limit)) usual_budget else close_budget[[size]]
  times <- time_in_turns(codes, list(own), budget, size)
  shares <- if (entry$main) serial_shares(entry$code, own) else c(NA, NA)
  row <- function(seconds, beside = NA, its = NA, capped = FALSE, ratio = NA, target = NA,
                  gap = NA) {
    data.frame(
      call = entry$name, size, rows = nrow(own$x), seconds, beside, its_seconds = its, capped,
      ratio, target, gap = as.double(gap), on_r_thread = shares[1], on_one_thread = shares[2],
      row.names = NULL
    )
  }
  rows <- NULL
  if (!is.null(entry$default)) {
    cost <- times[1] / times[2]
    rows <- row(times[1], "default", times[2], FALSE, cost, entry$limit, cost / entry$limit)
  }
  if (length(entry$peers) > 0) {
    peer <- time_peers(entry, scope, size, times[1])
    lead <- peer$seconds / peer$ours
    rows <- rbind(rows, row(
      peer$ours, peer$name, peer$seconds, peer$capped, lead, entry$target, entry$target / lead
    ))
  }
  if (is.null(rows)) row(times[1]) else rows
}
