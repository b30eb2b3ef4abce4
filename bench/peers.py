"""Measures one Python peer on one job, as measure.R does for R.

Usage: python bench/peers.py TOOL INPUT.bin THREADS. The input holds doubles: rows,
columns, the kind of response (0 none, 1 classes, 2 numbers), the columns, the response.
Prints the seconds and the peak megabytes; exits with 3 if the peer is absent.
"""

import gc
import statistics
import sys
import time
import warnings

warnings.simplefilter("ignore")
name, _, trees = sys.argv[1].partition(":")
threads = int(sys.argv[3])
is_intel, is_binned = name.startswith("intel_"), "binned_" in name
name = name.removeprefix("intel_").removeprefix("binned_")

try:
    import numpy as np

    if name == "mic":
        from minepy import MINE
    else:
        from sklearn import decomposition, ensemble, feature_selection, impute, preprocessing
    if name == "shap":
        import shap
    if name == "xgboost":
        import xgboost
    if is_intel:
        from sklearnex import decomposition, ensemble
except ImportError:
    sys.exit(3)

values = np.fromfile(sys.argv[2])
rows, columns, response = values[:3].astype(int)
x = np.ascontiguousarray(values[3 : 3 + rows * columns].reshape(columns, rows).T)
y = values[3 + rows * columns :]


def standardize():
    return preprocessing.StandardScaler().fit_transform(x)


def power(method):
    return preprocessing.PowerTransformer(method, standardize=False).fit_transform(x)


def grow(count):
    """Grows a forest with randomForest's defaults, and no out-of-bag figures."""
    options = dict(n_estimators=count, n_jobs=threads, random_state=1)
    if is_intel and not is_binned:
        options["max_bins"] = int(rows)
    if response == 1:
        return ensemble.RandomForestClassifier(**options).fit(x, y)
    options.update(max_features=int(columns // 3), min_samples_split=5)
    return ensemble.RandomForestRegressor(**options).fit(x, y)


def mic(column):
    mine = MINE()
    mine.compute_score(column, y)
    return mine.mic()


forest = grow(100) if name.startswith("predict") else None
EXPLAINED_ROWS = 100
units = 1
if name == "shap":
    forest = grow(int(trees))
    explainer = shap.TreeExplainer(forest)
    units = sum(tree.get_n_leaves() for tree in forest.estimators_) * EXPLAINED_ROWS / 1e6
if name == "xgboost":
    settings = dict(num_parallel_tree=int(trees), eta=1, reg_lambda=0, max_depth=40, nthread=1)
    settings.update(subsample=0.632, colsample_bynode=1 / 3, min_child_weight=2)
    forest = xgboost.train(settings, xgboost.DMatrix(x, y), 1)
    units = sum(tree.count("leaf") for tree in forest.get_dump()) * EXPLAINED_ROWS / 1e6
run = {
    "standardize": standardize,
    "impute_median": lambda: impute.SimpleImputer(strategy="median").fit_transform(x),
    "box_cox": lambda: power("box-cox"),
    "yeo_johnson": lambda: power("yeo-johnson"),
    "pca": lambda: decomposition.PCA(20).fit_transform(standardize()),
    "ica": lambda: decomposition.FastICA(10, random_state=1).fit_transform(standardize()),
    "impute_knn": lambda: impute.KNNImputer().fit_transform(standardize()),
    "target_encode": lambda: preprocessing.TargetEncoder().fit_transform(x, y),
    "robust_scale": lambda: preprocessing.RobustScaler().fit_transform(x),
    "quantile_normal": lambda: preprocessing.QuantileTransformer(
        output_distribution="normal"
    ).fit_transform(x),
    "shap": lambda: explainer.shap_values(x[:EXPLAINED_ROWS], check_additivity=False),
    "xgboost": lambda: forest.predict(xgboost.DMatrix(x[:EXPLAINED_ROWS]), pred_contribs=True),
    "forest": lambda: grow(int(trees)),
    "predict_all": lambda: forest.predict(x),
    "predict_one": lambda: forest.predict(x[:1]),
    "f_classif": lambda: feature_selection.f_classif(x, y),
    "f_regression": lambda: feature_selection.f_regression(x, y),
    "mutual_info": lambda: feature_selection.mutual_info_classif(x, y, n_jobs=threads),
    "mic": lambda: [mic(column) for column in x.T],
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=int(trees)).fit(x, y),
}[name]


def megabytes(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024


def run_once():
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


gc.collect()
with open("/proc/self/clear_refs", "w") as refs:
    refs.write("5")
resident = megabytes("VmRSS")
seconds = [run_once()]
peak = megabytes("VmHWM") - resident
while sum(seconds) < 3:
    seconds.append(run_once())
print(statistics.median(seconds) / units, peak)
