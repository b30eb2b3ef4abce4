library(testthat)
library(smelt)

test_check("smelt")
