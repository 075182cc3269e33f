"""scikit-learn regressors whose own defaults do not suit small tables."""

from sklearn.ensemble import HistGradientBoostingRegressor

# Leaves of 20 rows allow no split below 40 rows, and early stopping would split subjects across its holdout.
GRADIENT_BOOSTING = HistGradientBoostingRegressor(min_samples_leaf=5, early_stopping=False)
