# Run this with `fsbench run suite.yaml`. Only `datasets` and `selectors` are required, and `fsbench list`
# shows every name. Edit and run again: only what is new is computed.
seed: 0
# task: regression                   # or clustering; then list `regressors` or `clusterers`, and their metrics

# plugins: [my_selector.py]          # your own methods; paths are relative to this file

datasets:
  - wine
  - breast_cancer
  # - {path: my_table.csv, target: diagnosis}      # a column's name or number, first or last

selectors:                           # `random` and `all_features` always run too
  - fwgmm_owa
  - pca_infogain
  - anova
  # - {use: relieff, name: relieff_5, params: {n_neighbors: 5}}

classifiers:
  - knn
  - {use: gmmc, grid: {n_components: [1, 2]}}      # one entry for each value
  # - {use: svm, tune: {C: [0.1, 1, 10]}}          # one entry, tuned inside each training fold

sizes: [1, 2, 5, 10]                 # how many columns to keep; also "10%" and auto
cv: {folds: 5, repeats: 2}           # or {holdout: 0.3}, {holdout: alternate}, leave_one_out
metrics: [balanced_accuracy, roc_auc]              # the first one ranks
timeout: 600                         # seconds for one selector or one classifier on one fold
