#' Learn how to preprocess a table
#'
#' `preProcess()` learns transformations from training data, and
#' [predict()][predict.smelt_preprocess] applies them to any data. It takes
#' caret's arguments and gives caret's results, apart from [differences-caret].
#'
#' @section Methods:
#' Methods always run in this order, whatever their order in `method`. Each is
#' learned on the output of those before it. All work on numeric columns, except
#' where the table says otherwise.
#'
#' | Method | What it does |
#' |---|---|
#' | `"zv"` | Removes columns with one distinct value or none |
#' | `"nzv"` | Removes the columns that [nearZeroVar()] flags |
#' | `"conditionalX"` | Removes columns that are constant within a class of `outcome` |
#' | `"corr"` | Removes constants, then what [findCorrelation()] flags among pairwise correlations |
#' | `"function"` | Applies `func` to each column |
#' | `"invHyperbolicSine"` | Applies [asinh()] |
#' | `"BoxCox"` | See [BoxCoxTrans()]. Skips columns that are not positive |
#' | `"YeoJohnson"` | Like Box-Cox, for any sign. Lambda is sought from -3 to 3 |
#' | `"expoTrans"` | See [expoTrans()] |
#' | `"center"`, `"scale"` | Subtract the mean; divide by the standard deviation |
#' | `"range"` | Maps the training extremes onto `rangeBounds`, without clipping |
#' | `"knnImpute"` | Fills gaps from the `k` nearest complete training rows |
#' | `"bagImpute"` | Fills gaps from 10 bagged trees on the other columns, factors included |
#' | `"medianImpute"`, `"meanImpute"` | Fill gaps with the training median or mean |
#' | `"modeImpute"` | Fills gaps in factors, text and logicals with the commonest value |
#' | `"binarize"` | Gives 1 above `threshold`, otherwise 0 |
#' | `"oneHot"` | Replaces a factor or text column with an indicator for each level |
#' | `"poly"` | Replaces columns with products up to `degree`: `1`, `a`, `b`, `a^2`, `a b`, `b^2` |
#' | `"pca"` | Replaces columns with principal components `PC1`, `PC2`, ... |
#' | `"ica"` | Replaces columns with independent components `ICA1`, `ICA2`, ... |
#' | `"lda"` | Replaces columns with the linear discriminants of `outcome`: `LD1`, ... |
#' | `"spatialSign"` | Divides each standardised row by its length |
#' | `"normalize"` | Divides each row by its length, without standardising |
#'
#' `"knnImpute"`, `"pca"`, `"ica"`, `"lda"` and `"spatialSign"` imply `"center"`
#' and `"scale"` on their columns, or `"range"` if that is among the methods.
#' Components are learned from the rows that are complete after imputation.
#'
#' New columns are appended, and pass through no further method except by the
#' wildcards below. To scale indicators or rotate polynomial terms, call
#' `preProcess()` again on the result.
#'
#' @section Choosing columns:
#' A character `method` applies each method to every column that it can take. A
#' named list gives each method its own columns, and takes three more entries:
#' `ignore` (never touched), `keep` (retained beside the components or terms made
#' from them) and `remove`. Under `spatialSign` and `normalize`, the wildcards
#' `"_PC_"` and `"_IC_"` stand for the components; without them, those methods
#' work on the inputs, which are then retained.
#'
#' @section Signs:
#' Each principal component and discriminant has its largest loading positive.
#' Where two loadings of opposite sign tie, a principal component's scores skew to
#' the right. Independent components come in order of the variance that they
#' explain, and each raises the column that it moves most.
#'
#' @param x A data frame (tibbles and data.tables too), a matrix, or a sparse
#'   `Matrix`. Columns without names are matched by position. Or an Arrow Dataset
#'   or a Spark table, which is never loaded whole: see `vignette("large-data")`.
#' @param method A character vector of methods, or a named list of column names.
#' @param thresh A number from 0 to 1: the share of the variance that principal
#'   components must hold. At least two are kept.
#' @param pcaComp `NULL`, a whole number of components, or `"kaiser"` to keep
#'   those whose eigenvalue exceeds the mean of the non-null eigenvalues.
#'   Overrides `thresh`.
#' @param na.remove `TRUE` or `FALSE`: pass over missing values when learning? If
#'   not, they count as a value under `"zv"`, and are an error under `"BoxCox"`,
#'   `"center"`, `"scale"` and `"range"`.
#' @param k A whole number: how many neighbours fill a gap.
#' @param knnSummary A function that turns the neighbours' values into one number.
#' @param outcome `NULL`, or the class of each row, for `"conditionalX"` and `"lda"`.
#'   In Arrow or Spark, the name of the column that holds it.
#' @param fudge A number: a Box-Cox lambda this close to 0 or 1 counts as that.
#' @param numUnique A whole number: power transformations skip columns with fewer
#'   distinct values.
#' @param verbose `TRUE` or `FALSE`: print what was learned?
#' @param freqCut,uniqueCut Numbers, for [nearZeroVar()].
#' @param cutoff A number, for [findCorrelation()].
#' @param rangeBounds Two increasing numbers, for `"range"`.
#' @param ... Options of `"ica"`, named as in fastICA: `n.comp` (a whole number; by
#'   default as many as `thresh` needs), `alg.typ` (`"parallel"` or `"deflation"`),
#'   `fun` (`"logcosh"` or `"exp"`), `alpha` (from 1 to 2), `row.norm` (a flag),
#'   `maxit` (a whole number), `tol` (a number) and `w.init` (a square matrix).
#' @param pca_scale `TRUE` or `FALSE`. With `FALSE`, `"pca"` implies only
#'   `"center"`, and finds the components of the covariance matrix.
#' @param knn_scale `TRUE` or `FALSE`. With `FALSE`, `"knnImpute"` implies no
#'   scaling, so its columns keep their units. It finds the same neighbours.
#' @param threshold A number, for `"binarize"`. It applies after any scaling.
#' @param degree A whole number, for `"poly"`.
#' @param func,inverse_func `NULL`, or functions that map each value of a numeric
#'   vector on its own: for `"function"`, and to undo it in [inverse_transform()].
#' @param unseen What `"oneHot"` does with a level that training never saw:
#'   `"error"`, `"zero"` (no indicator is set) or `"missing"`.
#' @returns An object of class `smelt_preprocess`, made of plain R data. It has
#'   caret's fields: `dim` (complete rows, and columns in `method`), `method`, `bc`,
#'   `yj`, `et`, `invHyperbolicSine`, `mean`, `std`, `ranges`, `median`, `data` (the
#'   donors), `bagImp`, `rotation`, `numComp`, `ica`, `wildcards` and the arguments.
#'   It adds `n_rows`, `pca` (with the `variances` of all components), `trace` (their
#'   cumulative shares), `lda` (`scaling` and `shares`), `fill_mean` and `fill_mode`.
#' @seealso [summary.smelt_preprocess()] for what was done to each column, and
#'   [inverse_transform()] to undo it.
#' @examples
#' train <- airquality[1:100, ]
#' steps <- preProcess(train, c("YeoJohnson", "knnImpute", "pca"), pcaComp = "kaiser")
#' steps
#' head(predict(steps, airquality[101:153, ]))
#'
#' by_column <- list(range = "Sepal.Length", poly = "Petal.Width", oneHot = "Species")
#' head(predict(preProcess(iris, by_column), iris), 3)
#' @export
preProcess <- function(x, method = c("center", "scale"), thresh = 0.95, pcaComp = NULL,
                       na.remove = TRUE, k = 5, knnSummary = mean, outcome = NULL, fudge = 0.2,
                       numUnique = 3, verbose = FALSE, freqCut = 95 / 5, uniqueCut = 10,
                       cutoff = 0.9, rangeBounds = c(0, 1), ..., pca_scale = TRUE,
                       knn_scale = TRUE, threshold = 0, degree = 2, func = NULL,
                       inverse_func = NULL, unseen = "error") {
  table <- as_any_table(x)
  check_has_rows(table)
  check_unique_names(table)
  options <- list(
    na.remove = check_flag(na.remove), outcome = outcome, fudge = check_number(fudge, 0),
    numUnique = check_count(numUnique, 0), freqCut = freqCut, uniqueCut = uniqueCut,
    cutoff = cutoff, pca_scale = check_flag(pca_scale), knn_scale = check_flag(knn_scale),
    ica = ica_options(list(...), names(formals()))
  )
  plan <- plan_methods(method, table, options)
  options$offered_labels <- plan$offered_labels

  object <- list(
    dim = NULL, bc = NULL, yj = NULL, et = NULL, invHyperbolicSine = NULL, mean = NULL,
    std = NULL, ranges = NULL, rotation = NULL, method = plan$method,
    thresh = check_number(thresh, 0, 1), pcaComp = check_components(pcaComp), numComp = NULL,
    ica = NULL, wildcards = plan$wildcards, k = check_count(k),
    knnSummary = as_named_function(knnSummary, "knnSummary"), bagImp = NULL, median = NULL,
    data = NULL, rangeBounds = check_interval(rangeBounds), n_rows = table$rows,
    threshold = check_number(threshold), degree = check_count(degree, max = 100),
    func = if ("function" %in% names(plan$method)) check_function(func),
    inverse_func = if (!is.null(inverse_func)) check_function(inverse_func),
    unseen = check_choice(unseen, unseen_rules), generated = list(),
    notes = list(column = character(), method = character(), reason = character()),
    format_version = format_version
  )
  object <- fit_preprocess(self_contained(object), table, options)
  object <- add_checksum(structure(object, class = "smelt_preprocess"))
  if (check_flag(verbose)) {
    print(object)
  }
  object
}

fit_preprocess <- function(object, table, options) {
  if (is_streamed(table)) {
    table <- survey_for_methods(table, object$method, options)
    object$n_rows <- table$rows
  }
  check_misread(table, options$offered_labels, which(table$names %in% worked_columns(object$method)))
  object <- fit_filters(object, table, options)
  object$method <- drop_lone_methods(object$method, object$wildcards)
  object$columns <- table$names
  object$schema <- new_schema(table, input_columns(object$method, table))
  frame <- read_inputs(object, table, object$schema$positions)$frame

  object <- fit_column_methods(object, frame, options)
  object <- fit_imputers(object, frame, table)
  object <- fit_extractors(object, frame, options)

  object$method <- drop_empty_methods(object$method, object$wildcards)
  object$dim <- c(object$dim, length(unite(object$method)))
  # A column that every method skipped is not needed in new data.
  needed <- c(worked_columns(object$method), object$bag_predictors)
  object$schema <- schema_subset(object$schema, object$schema$names %in% needed)
  object
}

input_columns <- function(plan, table) {
  needed <- c(
    worked_columns(plan), if (length(plan[["bagImpute"]]) > 0) bag_predictors(plan, table)
  )
  which(table$names %in% needed)
}
