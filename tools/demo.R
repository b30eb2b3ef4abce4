# From a raw table to a forest, on the German credit data that caret ships.

library(smelt)
data(GermanCredit, package = "caret")
heading <- function(text) cat("\n==", text, "\n")

heading("Maxima after standardising")
measures <- GermanCredit[c("Duration", "Amount", "Age")]
print(sapply(predict(preProcess(measures), measures), max), digits = 5)

heading("Box-Cox lambda of Amount")
print(preProcess(measures, "BoxCox")$bc$Amount$lambda)

heading("Rows and columns after three filters")
x <- GermanCredit[names(GermanCredit) != "Class"]
x <- x[-nearZeroVar(x)]
x <- x[-findCorrelation(cor(x), 0.75)]
x <- x[-findLinearCombos(x)$remove]
print(dim(x))

heading("Principal components by the Kaiser rule")
components <- preProcess(x, "pca", pcaComp = "kaiser")
print(components)
cat("Share of the variance:", components$trace[components$numComp], "\n")

heading("A forest on the filtered columns")
set.seed(1)
forest <- randomForest(x, GermanCredit$Class, importance = TRUE)
print(forest)
scores <- importance(forest)
print(round(head(scores[order(-scores[, "MeanDecreaseAccuracy"]), ], 5), 1))
