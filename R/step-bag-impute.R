# Filling missing values from bagged trees on the other columns.

method_bag_impute <- new_method(
  "bagged tree imputation",
  role = "imputer", first_pass = NULL,
  traits = c("caret", "increasing", "reads_rows", "costly", "thins_rows"), exclusive = "imputes",
  # A factor or a flag may well be the outcome, so it predicts only if the user named it.
  predictors = function(table, plan, options) {
    is_number <- table$kinds %in% setdiff(numeric_kinds, "logical")
    informative_columns(table, is_number | table$names %in% options$named, plan, options)
  },
  fit = function(lazy, columns, options) {
    predictors <- options$predictors
    notes <- fit_fills(lazy, "mean", columns)$notes
    lazy$frame <- frame_subset(lazy$frame, lazy_slots(lazy, predictors))
    settings <- list(kind = "bagged", seed = draw_seed())
    trees <- learn_in_core(
      replace(lazy, "inputs", list(predictors)), columns, settings, "Growing imputation trees"
    )
    list(trees = trees, predictors = predictors, notes = notes)
  },
  core = function(step, slots, lazy) {
    predictors <- lazy_slots(lazy, step$predictors)
    list(kind = "bagged", slots = slots, trees = step$trees, predictors = predictors)
  },
  fields = function(step) {
    entry <- function(var, model) list(var = var, model = model)
    list(bagImp = Map(entry, step$columns, step$trees))
  }
)

# Those of the `candidates` that a tree can split, except labels that mostly identify rows, and
# columns that the user excluded.
informative_columns <- function(table, candidates, plan, options) {
  is_usable <- candidates & table$kinds != "other"
  labelled <- which(is_usable & table$kinds %in% c("factor", "text"))
  is_usable[labelled] <- lengths(lapply(table_columns(table, labelled), unique)) <= table$rows / 2
  setdiff(table$names[is_usable], c(options$excluded, plan[["remove"]]))
}
