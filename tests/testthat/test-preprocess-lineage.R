lineage_rows <- function() {
  withr::with_seed(1, data.frame(
    a = rexp(60), b = replace(rexp(60), 1:4, NA), c = runif(60), k = 1,
    g = sample(letters[1:3], 60, TRUE), on = as.Date("2020-01-01") + sample(900, 60)
  ))
}

lineage_plans <- list(
  c("zv", "BoxCox", "center", "scale", "medianImpute", "oneHot", "dateParts"),
  c("zv", "range", "knnImpute", "targetEncode"), c("zv", "YeoJohnson", "meanImpute", "pca"),
  list(poly = c("a", "c"), robustScale = c("a", "c"), bagImpute = "b", poolRare = "g"),
  list(pca = c("a", "c"), spatialSign = "_PC_", keep = "a", quantileNormal = c("b", "c")),
  list(forestImpute = "b", normalize = c("b", "c"), expoTrans = "a", binarize = c("a", "k")),
  list(invHyperbolicSine = c("a", "c"), modeImpute = "g", lda = c("a", "c"))
)

lineage_fit <- function(method) {
  withr::local_seed(1)
  with_spare_options(smelt::preProcess(lineage_rows(), method, outcome = gl(3, 20), ntree = 4))
}

test_that("the lineage names each result's sources and needs", {
  found <- preprocess_lineage(lineage_fit(lineage_plans[[4]]))
  expect_identical(
    found$sources[c("b", "1", "a^2", "a c")],
    list(b = "b", `1` = character(), `a^2` = "a", `a c` = c("a", "c"))
  )
  expect_setequal(found$needs$b, c("a", "b", "c", "k", "on", "g"))
  expect_identical(names(which(found$is_increasing)), c("b", "k", "on", "a", "c"))
  found <- preprocess_lineage(lineage_fit(lineage_plans[[1]]))
  expect_identical(found$needs[c("g.b", "on_day")], list(g.b = "g", on_day = "on"))
  expect_identical(names(which(found$is_increasing)), c("a", "b", "c", "on_year"))
})

test_that("a fit that is cut down to one result gives it from its needs alone", {
  new <- transform(lineage_rows(), a = rev(a))
  for (method in lineage_plans) {
    fit <- lineage_fit(method)
    expected <- predict(fit, new)
    needs <- preprocess_lineage(fit)$needs
    expect_named(needs, names(expected))
    for (name in names(which(lengths(needs) > 0))) {
      found <- predict(preprocess_for(fit, name), new[needs[[name]]])
      expect_identical(found[[name]], expected[[name]], label = name)
    }
  }
})
