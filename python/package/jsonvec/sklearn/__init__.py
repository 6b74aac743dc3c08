"""jsonvec as scikit-learn estimators."""

from jsonvec.sklearn._detector import JsonOutlierDetector
from jsonvec.sklearn._vectorizer import JsonVectorizer

__all__ = ["JsonOutlierDetector", "JsonVectorizer"]
