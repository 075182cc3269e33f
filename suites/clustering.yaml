# The selectors that need no labels, judged by the clusters in their columns. It needs no network.
name: clustering
task: clustering
datasets: [wine, breast_cancer, digits, synthetic:blobs]
selectors: [fwgmm_owa, gmm_saliency, laplacian, variance]
clusterers: [kmeans]
sizes: [2, 5, 10]
metrics: [nmi, cluster_accuracy, ari]
