# The preprocessing methods, in the order in which they are learned and applied, in memory and on
# sources alike. R reads this file after the `step-*.R` files that define them.
method_table <- list(
  zv = method_zero_variance,
  nzv = method_near_zero_variance,
  conditionalX = method_conditional,
  corr = method_correlation,
  forestImpute = method_forest_impute,
  `function` = method_function,
  invHyperbolicSine = method_asinh,
  BoxCox = method_box_cox,
  YeoJohnson = method_yeo_johnson,
  expoTrans = method_exponential,
  quantileNormal = method_quantile_normal,
  robustScale = method_robust_scale,
  center = method_center,
  scale = method_scale,
  range = method_range,
  knnImpute = method_knn_impute,
  bagImpute = method_bag_impute,
  medianImpute = method_median_impute,
  meanImpute = method_mean_impute,
  modeImpute = method_mode_impute,
  binarize = method_binarize,
  poolRare = method_pool_rare,
  targetEncode = method_target_encode,
  dateParts = method_date_parts,
  oneHot = method_one_hot,
  poly = method_poly,
  pca = method_pca,
  ica = method_ica,
  lda = method_lda,
  spatialSign = method_spatial_sign,
  normalize = method_normalize
)

methods_by_role <- split(names(method_table), vapply(method_table, `[[`, "", "role"))

methods_by_trait <- sapply(method_traits, simplify = FALSE, function(trait) {
  names(Filter(function(method) trait %in% method$traits, method_table))
})

methods_by_hook <- sapply(method_hooks, simplify = FALSE, function(hook) {
  without_null(lapply(method_table, `[[`, hook))
})

# The methods whose plan depends on that of others, or on how many columns they have.
related_methods <- unique(c(
  unlist(lapply(methods_by_hook[c("exclusive", "yields_to", "conflicts", "implies")], names)),
  methods_with("joint"), methods_with("takes_codes")
))

# The options that only some methods read.
method_options <- unique(unlist(stated("options"), use.names = FALSE))

default_options <- c(
  replace(lapply(formals(preProcess)[option_names], eval), "date_parts", list(default_date_parts)),
  list(ica = ica_defaults, with_folds = FALSE, keyed = NULL)
)

# Entries of a method list that say what becomes of columns, and do nothing to them.
directives <- c(ignore = "ignored", keep = "retained", remove = "removed")

wildcard_sources <- structure(names(stated("wildcard")), names = as.character(stated("wildcard")))

# The `wildcards` of a plan that has none.
no_wildcards <- structure(
  rep(list(character()), length(wildcard_sources)), names = toupper(unname(wildcard_sources))
)
