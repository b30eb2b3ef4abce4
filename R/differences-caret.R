#' Where smelt differs from caret
#'
#' smelt gives the results of caret 7.0.1 except as listed here. Its objects have
#' classes of their own, such as `smelt_preprocess`, so that neither package's
#' methods can take the other's objects.
#'
#' @section Containers, types and names:
#' | Input | caret | smelt, and why |
#' |---|---|---|
#' | A matrix under `"YeoJohnson"` | Left as it is | Transformed, like a data frame |
#' | A tibble under `"BoxCox"` or `"expoTrans"` | Error | Works, and stays a tibble |
#' | `integer64` or `I()` numbers | Passed over | Processed, since they are numbers |
#' | No column names | Error | Matched by position |
#' | Duplicate names | The second is left raw | Error: the match would be ambiguous |
#' | A kept column named `PC1` | Duplicate names | The new column becomes `PC1.1` |
#' | Missing values in an ignored column | Cost PCA and kNN rows | No effect, as no method uses it |
#' | Numbers that were read as text | Passed over | Reported with a value: see [text-columns] |
#' | A sparse matrix | Error | Accepted, and kept sparse where possible |
#' | A misspelt argument | Ignored | Reported, with the right name |
#'
#' @section The list form of `method`:
#' `ignore` shields its columns from every method, and filters and `"knnImpute"`
#' touch only their own columns. caret applies both more widely than the list says.
#' `"range"` conflicts with centring, scaling and Box-Cox only on the same column.
#'
#' @section Extreme values:
#' | Input | caret | smelt, and why |
#' |---|---|---|
#' | `Inf` where a mean or range is learned | `NaN` in the column | Error that names it |
#' | Missing values with `na.remove = FALSE` | `NA` in the column | Error that names it |
#' | A power that merges distinct values | Applied | Skipped, with the reason |
#' | `expoTrans()` on offset or large values | `NA` or `Inf` | The true maximum |
#' | Negative new values under Box-Cox | Can look valid | Finite and low, with a warning |
#' | A constant under `"range"` | Left as it is | The lower bound, so it is in range |
#' | A constant under `"corr"` | Kept | Removed: it has no correlation |
#' | A constant under `"pca"` | Error | A zero loading, with a warning |
#' | A pair without common rows under `"corr"` | Error | Counts as uncorrelated |
#' | `nearZeroVar()` on close numbers | Compared as text | Compared as numbers |
#' | `findLinearCombos()` across scales | Loses large members | Lists every member |
#'
#' @section Imputation:
#' * Equally near donors are taken in row order. caret takes them in the order of
#'   its search tree, which no user can predict.
#' * Where complete rows are few, the donors are the nearest rows that hold
#'   the needed column. A new row with no value at all takes the training means,
#'   with a warning. caret uses complete rows only, and stops at an empty row.
#' * `"bagImpute"` grows smelt's own trees, so its random fills differ from caret's.
#'   It accepts any names, and missing values in the columns that it predicts from.
#'
#' @section Components:
#' * They are learned after imputation, from every row. caret drops incomplete rows
#'   even when it is about to impute them.
#' * New data are standardised as the training rows were before the rotation. caret
#'   leaves that out, so its scores are off centre with missing values, and correlated under
#'   `"range"`.
#' * Signs follow a rule (see [preProcess()]) rather than the linear algebra library.
#' * `rotation` is a matrix even for one component.
#' * Without `n.comp`, `"ica"` keeps as many components as `thresh` needs.
#' * Independent components may come in another order.
#' * If filters leave one column, it is standardised; caret fails.
#'
#' @section Indicators:
#' [dummyVars()] remembers the levels of text as it does those of factors, so that a
#' row's coding never depends on its batch. `sep` also applies to text and to
#' non-syntactic names, which get no backticks. New data need no response.
#'
#' @section Printing and fields:
#' `print()` gives the number of rows beside that of complete rows, names the columns
#' that a transformation skipped, and returns the object.
#' `verbose` prints other text. The entries of `et` have
#' no `est`, which would be a copy of the training column.
#'
#' @section Inside train():
#' Case weights reach the forest of `method = "rf"`, where caret drops them.
#'
#' @section Surprises that are kept:
#' Scripts rely on these, so smelt follows caret.
#' * [findCorrelation()] can drop more columns than necessary, and changes its
#'   search at 100 columns.
#' * `"knnImpute"` standardises its columns, unless `knn_scale = FALSE`.
#' * With `"pca"`, `"spatialSign"` works on the inputs unless it is given `"_PC_"`.
#' * [dummyVars()] codes ordered factors by polynomials, unless `ordered = "one_hot"`.
#' @name differences-caret
NULL
