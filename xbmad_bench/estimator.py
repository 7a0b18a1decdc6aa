"""`factorize` as a scikit-learn transformer."""

from typing import Any, Literal, Self

import numpy as np

from xbmad_bench import metrics
from xbmad_bench.api import as_algorithm, factorize
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.products import product
from xbmad_bench.bits.words import Bools
from xbmad_bench.data.labelled import LabelledMatrix, as_labelled
from xbmad_bench.errors import InputError
from xbmad_bench.patterns.buildup import WHOLE
from xbmad_bench.patterns.choosing.choose import choose_k, is_shaped
from xbmad_bench.patterns.encoding import encode
from xbmad_bench.patterns.reading import read_patterns

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError(
        "BooleanFactorization needs scikit-learn 1.6 or later: pip install -U scikit-learn"
    ) from error


class BooleanFactorization(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns patterns of features, and encodes each row by the patterns that it has.

    Parameters
    ----------
    n_components : int or "auto", default=2
        The rank k. "auto" chooses it by description length.
    algorithm : str, default="search-xor"
        Any algorithm with Boolean factors.
    options : dict, default=None
        The algorithm's options, such as `{"time": 10}`.
    binarize : float, default=None
        Values above this are 1. With None, values other than 0, 1 and NaN are refused.
    random_state : int, Generator, RandomState or None, default=0
        None draws from numpy's global random state.

    Attributes
    ----------
    components_ : bool array of shape (n_components_, n_features)
        The patterns, best first. Those that the data did not need are empty.
    usage_ : bool array of shape (n_samples, n_components_)
        The fitted left factor. `transform` of the same rows can differ from it.
    patterns_ : list of Pattern
    algebra_ : "xor" or "or"
    errors_ : int
        The known cells that the product of `usage_` and `components_` gets wrong.

    >>> model = BooleanFactorization(2).fit([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    >>> model.transform([[1, 1, 1]])
    array([[ True,  True]])
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] = 2,
        *,
        algorithm: str = "search-xor",
        options: dict[str, Any] | None = None,
        binarize: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.options = options
        self.binarize = binarize
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        method = as_algorithm(self.algorithm)
        if method.algebra == "threshold":
            raise InputError(f"{method.name} has real factors. Call `factorize` to use it.")
        matrix = self._matrix(X, reset=True)
        data = LabelledMatrix(matrix, None, getattr(self, "feature_names_in_", None))
        seed, options = self.random_state, self.options or {}
        if isinstance(seed, np.random.Generator):
            seed = seed.integers(2**31)
        elif not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        if self.n_components == "auto":
            # `transform` goes by errors, so it would take up no partial pattern.
            whole = WHOLE if is_shaped(method, options) else None
            fit = choose_k(data, method, int(seed), min_fill=whole, **options).factorization
        else:
            fit = factorize(data, self.n_components, method, int(seed), **options)
        reading = read_patterns(fit)
        # Later steps of a pipeline count on the width that was asked for, and on at least one.
        self.n_components_ = self._n_features_out = max(fit.k, fit.rank, 1)
        unused = self.n_components_ - reading.factorization.rank
        self.usage_ = np.pad(reading.factorization.A, ((0, 0), (0, unused)))
        self.components_ = np.pad(reading.factorization.B, ((0, unused), (0, 0)))
        self.patterns_, self.algebra_, self.errors_ = reading.patterns, fit.algebra, fit.errors
        return self

    def transform(self, X: Any) -> Bools:
        """For each row, the patterns that match its known cells best; exact for up to 12."""
        check_is_fitted(self)
        return encode(self._matrix(X, reset=False), self.components_, self.algebra_ == "xor")

    def inverse_transform(self, X: Any) -> Bools:
        """The rows that these choices of patterns stand for."""
        check_is_fitted(self)
        usage = as_labelled(X).matrix
        if usage.shape[1] != self.n_components_ or usage.unknown is not None:
            raise InputError(f"Give a 0 or 1 for each of the {self.n_components_} patterns.")
        return product(usage.dense(), self.components_, self.algebra_).dense()

    def score(self, X: Any, y: Any = None) -> float:
        """The share of the known cells that are right after `transform` and back."""
        check_is_fitted(self)
        matrix = self._matrix(X, reset=False)
        usage = encode(matrix, self.components_, self.algebra_ == "xor")
        return 1 - metrics.score(matrix, usage, self.components_, self.algebra_).error

    def _matrix(self, X: Any, reset: bool) -> BitMatrix:
        if self.binarize is None:
            matrix = as_labelled(X).matrix
            validate_data(self, X, reset=reset, skip_check_array=True)
            return matrix
        if np.ma.isMaskedArray(X):  # scikit-learn would drop the mask
            X = np.ma.filled(X.astype(float), np.nan)
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        X = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=finite)
        if isinstance(X, np.ndarray):
            return BitMatrix.from_dense(self.binarize < X, np.isnan(X))
        if self.binarize < 0:
            raise InputError("With sparse input, binarize cannot be negative.")
        X = X.astype(float)
        X.sum_duplicates()
        X.data = np.where(np.isnan(X.data), np.nan, X.data > self.binarize)
        return as_labelled(X).matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = as_algorithm(self.algorithm).handles_unknown
        tags.transformer_tags.preserves_dtype = []
        return tags
