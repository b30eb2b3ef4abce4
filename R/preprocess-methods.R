# The method table: one row a method, in the order in which they are applied.
#   label     what print() calls it; filters have none
#   step      builds its pipeline step from the fitted object and its columns' slots
#   takes     the kinds of column that it works on
#   role      "filter", "imputer", "extractor" (its outputs replace its inputs) or "map"
#   scales    whether it implies centring and scaling
#   joint     whether it needs at least two columns
#   lossy     whether inverse_transform() must refuse it
new_method <- function(label = NULL, step = NULL, role = "map", takes = "number",
                       scales = FALSE, joint = FALSE, lossy = FALSE) {
  list(
    label = label, step = step, role = role, takes = takes,
    scales = scales, joint = joint, lossy = lossy
  )
}

# A step with one parameter a column.
column_step <- function(kind, values) {
  function(object, slots) list(kind = kind, slots = slots, values = values(object))
}

lambdas <- function(fits) {
  vapply(fits, `[[`, 1, "lambda")
}

projection_step <- function(parts) {
  function(object, slots) c(list(kind = "project", slots = slots), parts(object))
}

unit_rows_step <- function(least_norm) {
  function(object, slots) list(kind = "unit_rows", slots = slots, least_norm = least_norm)
}

method_table <- list(
  zv = new_method(role = "filter"),
  nzv = new_method(role = "filter"),
  conditionalX = new_method(role = "filter"),
  corr = new_method(role = "filter"),
  `function` = new_method("function of the user's"),
  invHyperbolicSine = new_method(
    "inverse hyperbolic sine transformation",
    column_step("asinh", function(object) numeric(length(object$invHyperbolicSine)))
  ),
  BoxCox = new_method("Box-Cox transformation", function(object, slots) {
    box_cox_step(object$bc, slots)
  }),
  YeoJohnson = new_method(
    "Yeo-Johnson transformation", column_step("yeo_johnson", function(object) object$yj)
  ),
  expoTrans = new_method(
    "exponential transformation", column_step("exponential", function(object) lambdas(object$et))
  ),
  center = new_method("centered", column_step("center", function(object) object$mean)),
  scale = new_method("scaled", column_step("scale", function(object) object$std)),
  range = new_method("re-scaling to", function(object, slots) {
    list(kind = "range", slots = slots, values = object$ranges, bounds = object$rangeBounds)
  }),
  knnImpute = new_method(
    "nearest neighbor imputation", function(object, slots) nearest_step(object, slots),
    role = "imputer", scales = TRUE
  ),
  bagImpute = new_method(
    "bagged tree imputation", function(object, slots) bagged_step(object, slots),
    role = "imputer"
  ),
  medianImpute = new_method(
    "median imputation", column_step("fill", function(object) object$median),
    role = "imputer"
  ),
  meanImpute = new_method(
    "mean imputation", column_step("fill", function(object) object$fill_mean),
    role = "imputer"
  ),
  modeImpute = new_method(
    "mode imputation",
    role = "imputer", takes = c("factor", "ordered", "text", "logical")
  ),
  binarize = new_method("binarized", lossy = TRUE, column_step("binarize", function(object) {
    rep(object$threshold, length(object$method$binarize))
  })),
  oneHot = new_method(
    "one-hot encoded", role = "extractor", takes = c("factor", "ordered", "text")
  ),
  poly = new_method("polynomial terms", role = "extractor", function(object, slots) {
    list(kind = "products", slots = slots, factors = polynomial_terms(length(slots), object$degree))
  }),
  pca = new_method(
    "principal component signal extraction",
    projection_step(function(object) {
      list(center = object$pca$center, loadings = object$rotation / object$pca$scale)
    }),
    role = "extractor", scales = TRUE, joint = TRUE
  ),
  ica = new_method(
    "independent component signal extraction",
    projection_step(function(object) {
      list(center = object$ica$center, loadings = object$ica$K %*% object$ica$W)
    }),
    role = "extractor", scales = TRUE, joint = TRUE
  ),
  lda = new_method(
    "linear discriminant signal extraction",
    projection_step(function(object) {
      list(center = object$lda$center, loadings = object$lda$scaling)
    }),
    role = "extractor", scales = TRUE, lossy = TRUE
  ),
  spatialSign = new_method(
    "spatial sign transformation", unit_rows_step(.Machine$double.eps),
    scales = TRUE, joint = TRUE, lossy = TRUE
  ),
  normalize = new_method("normalized to unit rows", unit_rows_step(0), lossy = TRUE)
)

methods_where <- function(field, value = TRUE) {
  names(Filter(function(method) identical(method[[field]], value), method_table))
}

filter_methods <- methods_where("role", "filter")
imputing_methods <- methods_where("role", "imputer")
extracting_methods <- methods_where("role", "extractor")
scaling_implied_by <- methods_where("scales")
numeric_methods <- methods_where("takes", "number")
joint_methods <- methods_where("joint")
row_methods <- c("spatialSign", "normalize")

# Entries of a method list that say what becomes of columns, and do nothing to them.
directives <- c(ignore = "ignored", keep = "retained", remove = "removed")

wildcard_sources <- c(`_PC_` = "pca", `_IC_` = "ica")
