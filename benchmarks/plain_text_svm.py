"""The paper's run 2 as one would write it in scikit-learn, with five grouped folds: the peer in experiments.py.

It does less than figcls: no stemming, no calibration and no report. Texts are counted once, outside the folds.
"""

import sys
from pathlib import Path

import pandas
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def main(manifest: Path) -> None:
    table = pandas.read_csv(manifest)
    articles, files = pandas.factorize(table["fulltext_file"])
    captions = CountVectorizer(stop_words="english").fit_transform(table["caption"])
    fulltexts = CountVectorizer(input="filename", stop_words="english").fit_transform(
        manifest.parent / f for f in files
    )
    X, train = sparse.hstack([captions, fulltexts[articles]], "csr"), (table["split"] == "train").to_numpy()
    reduce = make_pipeline(SelectKBest(chi2, k=500), TfidfTransformer(), PCA(40))
    blocks = (reduce, slice(captions.shape[1])), (reduce, slice(captions.shape[1], None))
    model = make_pipeline(make_column_transformer(*blocks), StandardScaler(), SVC(C=2, gamma="auto"))
    labels, groups = table["label"][train], table["group"][train]
    cross_val_predict(model, X[train], labels, groups=groups, cv=GroupKFold(5), n_jobs=-1)
    print((model.fit(X[train], labels).predict(X) == table["label"])[~train].mean())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
