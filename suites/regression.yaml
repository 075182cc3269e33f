# A real table, and generated ones whose relevant columns are known. It needs no network.
name: regression
task: regression
datasets: [diabetes, synthetic:friedman1, synthetic:friedman2, synthetic:friedman3, synthetic:sparse_linear]
selectors: [fwgmm_owa, neurofuzzy_rbf, pca_infogain, anova, mutual_info, mrmr, relieff, lasso, forward]
regressors: [ridge, knn]
sizes: [2, 5, 8]
metrics: [r2, rmse]
