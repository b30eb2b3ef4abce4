# What a preprocessing method supplies. Each is defined in its own `step-*.R`, and is listed in
# `steps.R`. A fitted step is a plain list of its `method`, its `columns`, the names of any new
# `outputs`, and whatever `fit()` returned.
#
# Learning:
#   fit(flow, columns, options)  what the step holds. It may also give fewer `columns`, `notes`,
#                                and another `role`. A filter gets the table, and gives reasons
#   predictors(table, plan, options)  further columns that the step reads
#   statistic                    what it asks of the shared pass over the columns
#   survey                       what it asks of the first pass over a source; NULL if it needs rows
#   summarise(table, request)    its own summary of a batch, which adds up over batches
# Applying, by one of:
#   core(step, slots, flow)      the step of the core's pipeline
#   relabel(step, x, index)      the new values of its `index`-th column
#   apply(step, flow)            the flow after any other work
# And:
#   warn(step, flow)             warns about new data
#   divisor(step)                what a linear map divides each column's spread by
#   outputs(step, rows)          the names of the columns that an extractor makes
#   restore(step, frame)         an extractor's inputs, from its outputs
#   invert(step, columns)        undoes `apply()`. A `core()` map is undone by the core
#   obstacle(step)               NULL, or why this step can't be undone
#   label, describe(step), report(step), fields(step)  for print(), summary() and caret's fields
#
# `role` is "filter", "map", "imputer" or "extractor", whose outputs replace its inputs. `takes`
# lists the kinds of column that it works on, and `traits` any of `method_traits`.
new_method <- function(label = NULL, ..., role = "map", takes = "number", survey = "measured",
                       traits = character()) {
  stopifnot(traits %in% method_traits)
  list(label = label, ..., role = role, takes = takes, survey = survey, traits = traits)
}

method_traits <- c(
  "scales", # It implies centring and scaling.
  "joint", # It needs at least two columns.
  "lossy", # inverse_transform() must refuse it.
  "supervised", # It learns from the outcome.
  "cross_fitted", # It gives other values on its training rows.
  "avoids_outcome", # It leaves a copy of the outcome alone.
  "takes_components", # A wildcard can hand it components.
  "takes_infinite", # It can learn from infinite values.
  "needs_complete", # Missing values are an error unless `na.remove` is on.
  "can_fail", # It is tried on the training rows, even if no later step needs them.
  "reshapes", # It changes the columns' statistics, which are then found again.
  "reads_rows", # It reads the rows many times, so the steps before it are carried out first.
  "costly" # Its result is kept for the steps that learn after it.
)

has_trait <- function(method, trait) {
  trait %in% method_table[[method]]$traits
}

methods_with <- function(trait) {
  methods_by_trait[[trait]]
}

methods_in_role <- function(role) {
  methods_by_role[[role]]
}

step_role <- function(step) {
  step[["role"]] %||% method_table[[step$method]]$role
}

# A `core` function for a step with one parameter a column, in its field `values`.
by_value <- function(kind) {
  function(step, slots, flow) list(kind = kind, slots = slots, values = step$values)
}

# Why a method passed over or dropped some columns.
new_notes <- function(columns, reason) {
  list(column = columns, reason = rep_len(reason, length(columns)))
}

short_numbers <- function(values) {
  as.character(signif(values, 4))
}

describe_values <- function(step) {
  short_numbers(step$values)
}
