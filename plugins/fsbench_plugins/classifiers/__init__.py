"""Registers the built-in classifiers. Nothing is imported until a name is used."""

import fsbench


@fsbench.hookimpl
def fsbench_classifiers() -> dict[str, str]:
    return {
        "knn": f"{__name__}.knn:Knn",
        "naive_bayes": f"{__name__}.naive_bayes:NaiveBayes",
        "logistic": f"{__name__}.logistic:LOGISTIC",
        "lda": f"{__name__}.lda:ShrinkageLda",
        "gmmc": f"{__name__}.gmmc:Gmmc",
        "neurofuzzy": f"{__name__}.neurofuzzy:Neurofuzzy",
        "svm": "sklearn.svm:SVC",
        "tree": "sklearn.tree:DecisionTreeClassifier",
        "random_forest": "sklearn.ensemble:RandomForestClassifier",
        "fast_forest": f"{__name__}.fast_forest:FastForest",
        "gradient_boosting": f"{__name__}.presets:GRADIENT_BOOSTING",
        "mlp": f"{__name__}.presets:MLP",
    }
