"""scikit-learn clusterers whose own defaults do not suit wide tables."""

from sklearn.mixture import GaussianMixture

# A full covariance needs more rows in each cluster than there are columns.
GMM = GaussianMixture(covariance_type="diag")
