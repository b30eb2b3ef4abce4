# Applying preprocessing to a source: which columns change, and what type an imputed one has.

preprocess_source <- function(object, newdata, path, overwrite, is_training) {
  keyed <- unite(lapply(object$steps, function(step) step[["recognition"]]$schema$names))
  inputs <- function(table) {
    c(inputs_of(object$schema)(table), if (all(keyed %in% table$names)) keyed)
  }
  predict_source(
    object, newdata, inputs, path, overwrite,
    is_training = is_training,
    apply = transform_batch, changes = function(table) preprocessing_changes(object, table)
  )
}

# The names of the columns that are `changed`; of those that are only `filled`, and keep their type
# and their other values; and the `prototypes` of imputed columns that need another type.
preprocessing_changes <- function(object, table) {
  found <- locate_columns(table, object$schema)
  names <- object$schema$names
  of <- function(role) columns_of(steps_in_role(object$steps, role))
  imputed <- which(names %in% setdiff(of("imputer"), c(of("map"), gone_columns(object))))
  fills <- unlist(unname(lapply(object$steps[c("medianImpute", "meanImpute")], `[[`, "values")))
  fills <- unname(c(fills, numeric())[names[imputed]])
  units <- object$schema$levels[imputed]
  fates <- imputed_fates(table, found[imputed], object$schema$kinds[imputed], fills, units)
  named <- function(fate) table$names[found[imputed[fates %in% fate]]]
  empty <- list(number = numeric(), label = character())[fates[fates %in% c("number", "label")]]
  list(
    changed = c(
      table$names[found[names %in% of("map")]], named(c("number", "label", "finer")),
      unlist(object$generated)
    ),
    filled = named("filled"), prototypes = set_names(empty, named(c("number", "label")))
  )
}

# What becomes of `columns` whose training `kinds` are imputed, by constant `fills` or NA for
# others. Each is "copied", "filled", or computed whole: as a "number", a "label", or in a "finer"
# unit.
imputed_fates <- function(table, columns, kinds, fills, units) {
  prototype <- table$stream$prototype
  own_kinds <- table$kinds[columns]
  fates <- ifelse(own_kinds == "number", "number", "finer")
  fates[own_kinds == "logical" & kinds == "number"] <- "number"
  fates[own_kinds == "logical" & kinds %in% categorical_kinds] <- "label"
  fates[own_kinds == "text" & kinds %in% categorical_kinds] <- "filled"
  fates[own_kinds == "number" & vapply(prototype[columns], inherits, NA, "units")] <- "filled"

  # A type is kept if it can hold the fill, or has digits that no other could.
  spacings <- attr(prototype, "spacings")[columns]
  for (index in which(kinds == "duration" & own_kinds == "duration")) {
    fills[index] <- as.double(.difftime(fills[index], units[[index]]), units = "secs")
  }
  is_alike <- own_kinds == kinds & kinds %in% setdiff(numeric_kinds, "logical")
  counted <- which(is_alike & !spacings %in% 0)
  if (length(counted) == 0) {
    return(fates)
  }
  request <- list(kind = "moments", columns = columns[counted])
  found <- scan_stream(table$stream, moments = request, needs_rows = FALSE)
  moments <- if (found$rows > 0) call_core(rust_read_moments, found$moments)
  if (is.null(moments)) {
    return(replace(fates, counted, "copied"))
  }
  steps <- fills[counted] / spacings[counted]
  holds_fill <- abs(steps - round(steps)) <= 4 * .Machine$double.eps * abs(steps) &
    abs(fills[counted]) < attr(prototype, "bounds")[columns[counted]]
  is_long <- has_long_digits(moments, spacings[counted])
  is_finest <- kinds[counted] == "date" | (kinds[counted] != "number" & spacings[counted] <= 1e-6)
  fates[counted[which(holds_fill | (is_long & kinds[counted] == "number") | is_finest)]] <- "filled"
  replace(fates, counted[moments$count == found$rows], "copied")
}
