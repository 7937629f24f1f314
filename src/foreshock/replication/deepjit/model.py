"""DeepJIT and its three variants, behind the Model interface."""

import math
from typing import Annotated, ClassVar, Literal, Self

import msgspec
import numpy as np
import torch
from msgspec import Meta

from foreshock.errors import ForeshockError
from foreshock.models.base import Explanation, Model, State
from foreshock.models.logistic import sigmoid
from foreshock.models.rows import FloatArray, IndexArray, Labels, Rows
from foreshock.models.serialization import require_finite
from foreshock.replication.deepjit.change_metrics import ChangeMetrics, select_uncensored_rows
from foreshock.replication.deepjit.corpus import Corpus, Vocabulary
from foreshock.replication.deepjit.explanation import compute_attributions
from foreshock.replication.deepjit.hardware import configure_torch, select_device, select_precision
from foreshock.replication.deepjit.network import Network, NetworkDimensions
from foreshock.replication.deepjit.tokenizer import (
    SequenceLimits,
    TokenizedCommit,
    select_files,
    tokenize_commit,
    tokenize_rows,
)
from foreshock.replication.deepjit.training import (
    TrainingSchedule,
    compute_positive_weight,
    predict_log_odds,
    split_validation_set,
    train_network,
)

MAX_CODE_TOKENS = 1 << 18
MAX_HIDDEN_WEIGHTS = 1 << 27


class DeepJITSettings(msgspec.Struct, frozen=True):
    """The settings of DeepJIT, with the valid range of each."""

    dimensions: Annotated[int, Meta(ge=1, le=1024)]
    filters: Annotated[int, Meta(ge=1, le=1024)]
    hidden: Annotated[int, Meta(ge=1, le=8192)]
    message_words: Annotated[int, Meta(ge=3, le=2048)]
    files: Annotated[int, Meta(ge=1, le=256)]
    lines: Annotated[int, Meta(ge=3, le=2048)]
    tokens: Annotated[int, Meta(ge=3, le=2048)]
    learning_rate: Annotated[float, Meta(gt=0, le=1)]
    l2: Annotated[float, Meta(ge=0, le=1)]
    dropout: Annotated[float, Meta(ge=0, lt=1)]
    batch: Annotated[int, Meta(ge=1, le=1024)]
    epochs: Annotated[int, Meta(ge=1, le=10_000)]
    patience: Annotated[int, Meta(ge=1)]
    precision: Literal["auto", "float32", "bfloat16"]
    device: Literal["auto", "cpu", "cuda"]
    threads: Annotated[int, Meta(ge=1, le=256)]

    def __post_init__(self) -> None:
        if self.files * self.lines * self.tokens > MAX_CODE_TOKENS:
            raise ValueError(f"files x lines x tokens is more than {MAX_CODE_TOKENS:,}")
        if 3 * self.filters * self.files * self.hidden > MAX_HIDDEN_WEIGHTS:
            raise ValueError(f"3 x filters x files x hidden is more than {MAX_HIDDEN_WEIGHTS:,}")

    @property
    def limits(self) -> SequenceLimits:
        """The maximum sequence lengths."""
        return SequenceLimits(self.message_words, self.files, self.lines, self.tokens)

    @property
    def schedule(self) -> TrainingSchedule:
        """The training hyperparameters."""
        return TrainingSchedule(self.learning_rate, self.l2, self.batch, self.epochs, self.patience)


class DeepJIT(Model):
    """A convolutional network over the commit message and the changed lines."""

    levels = ("commit",)
    input_names: ClassVar[tuple[str, ...]] = ("message", "code")

    vocabularies: tuple[Vocabulary, Vocabulary]
    metrics: ChangeMetrics
    network: Network
    positive_weight: float
    validation_losses: list[float]
    """The validation loss after each epoch."""

    def __init__(
        self,
        *,
        seed: int = 0,
        dimensions: int = 64,
        filters: int = 64,
        hidden: int = 512,
        message_words: int = 64,
        files: int = 5,
        lines: int = 64,
        tokens: int = 16,
        learning_rate: float = 2e-4,
        l2: float = 1e-5,
        dropout: float = 0.2,
        batch: int = 32,
        epochs: int = 100,
        patience: int = 5,
        precision: str = "auto",
        device: str = "auto",
        threads: int = 1,
    ) -> None:
        arguments = locals()
        super().__init__(seed=seed)
        try:
            self.settings = msgspec.convert(
                {key: arguments[key] for key in DeepJITSettings.__struct_fields__}, DeepJITSettings
            )
        except msgspec.ValidationError as error:
            raise ForeshockError(
                f"a DeepJIT setting is out of range: {error}".replace("$.", ""),
                "change or remove the setting",
            ) from error

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Train the network on the uncensored `rows` and `labels`, with early stopping."""
        rows, defective = select_uncensored_rows(rows, labels, "DeepJIT")
        device = select_device(self.settings.device)
        rng = np.random.default_rng(self.seed)
        training_indices, validation_indices = split_validation_set(defective)
        corpus = self.fit_encoders(rows, training_indices)
        self.positive_weight = compute_positive_weight(defective)
        with configure_torch(self.settings.threads, self.seed):
            self.network = Network(self.get_dimensions(), self.settings.dropout).to(device)
            self.network.precision = select_precision(self.settings.precision, device)
            self.validation_losses = train_network(
                self.network,
                corpus,
                defective,
                training_indices,
                validation_indices,
                self.settings.schedule,
                rng,
            )
        self.network.precision = torch.float32
        self.threshold = 1 / (1 + self.positive_weight)
        return self

    def fit_encoders(self, rows: Rows, training_indices: IndexArray) -> Corpus:
        """Fit the vocabularies and the scaler to `rows` at `training_indices`, and encode all `rows`."""
        commits = tokenize_rows(rows, self.settings.limits)
        self.vocabularies = (
            Vocabulary.fit(
                [commits[index].message for index in training_indices if "message" in self.input_names]
            ),
            Vocabulary.fit(
                [commits[index].tokens for index in training_indices if "code" in self.input_names]
            ),
        )
        self.metrics = (
            ChangeMetrics.fit(rows.take(training_indices))
            if "metrics" in self.input_names
            else ChangeMetrics.create_empty()
        )
        return self._build_corpus(rows, commits)

    def get_dimensions(self) -> NetworkDimensions:
        """Return the network's dimensions, from the settings and the fitted encoders."""
        message, code = self.vocabularies
        return NetworkDimensions(
            len(message) if "message" in self.input_names else 0,
            len(code) if "code" in self.input_names else 0,
            len(self.metrics.columns),
            self.settings.files,
            self.settings.dimensions,
            self.settings.filters,
            self.settings.hidden,
        )

    def predict(self, rows: Rows) -> FloatArray:
        """Return the defect probability of each of `rows`."""
        if not len(rows):
            return np.zeros(0)
        corpus = self._build_corpus(rows, tokenize_rows(rows, self.settings.limits))
        with configure_torch(self.settings.threads):
            weighted_log_odds = predict_log_odds(self.network, corpus, np.arange(len(rows)))
        # The weighted loss multiplies the odds by `positive_weight`. Dividing by it calibrates the risk.
        return sigmoid(weighted_log_odds - math.log(self.positive_weight))

    def explain(self, rows: Rows) -> list[Explanation]:
        """Return the attributions of the added lines and the change metrics for each of `rows`."""
        limits, explanations = self.settings.limits, []
        for index, text in enumerate(rows.texts()):
            corpus = self._build_corpus(rows.take(np.array([index])), [tokenize_commit(text, limits)])
            batch = corpus.build_batch(np.array([0]))
            with configure_torch(self.settings.threads):
                (file_scores,), (feature_scores,) = compute_attributions(self.network, batch)
            lines = {
                (file.path, line.number): weight
                for file, weights in zip(select_files(text, limits), file_scores.tolist(), strict=False)
                for line, weight in zip(file.lines, weights, strict=False)
                if line.added and weight
            }
            explanations.append(
                Explanation(dict(zip(self.metrics.columns, feature_scores.tolist(), strict=True)), lines)
            )
        return explanations

    def state(self) -> State:
        """Return the weights, the hashed vocabularies, the scaler and the settings."""
        arrays = {name: weight.numpy(force=True) for name, weight in self.network.state_dict().items()}
        message, code = self.vocabularies
        arrays |= {"words": message.hashes, "tokens": code.hashes, "miss": np.array([self.positive_weight])}
        # Hardware settings are specific to a machine, so they are not saved.
        settings = msgspec.structs.replace(self.settings, device="auto", threads=1)
        return self.metrics.extend_state(
            State(arrays, {"settings": msgspec.to_builtins(settings), "seed": self.seed})
        )

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`."""
        settings = msgspec.convert(state.facts["settings"], DeepJITSettings)
        model = cls(seed=int(state.facts["seed"]), **msgspec.structs.asdict(settings))
        model.vocabularies = (
            Vocabulary.from_array(state.arrays["words"]),
            Vocabulary.from_array(state.arrays["tokens"]),
        )
        model.metrics = ChangeMetrics.from_state(state)
        model.positive_weight = require_finite(state.arrays["miss"], 1).item()
        if model.positive_weight <= 0:
            raise ValueError("the array `miss` (the positive class weight) is not positive")
        model.threshold = 1 / (1 + model.positive_weight)
        # The meta device allocates nothing, so the settings cannot request more memory than the arrays fill.
        with torch.device("meta"):
            model.network = Network(model.get_dimensions())
        weights = {
            name: torch.from_numpy(require_finite(state.arrays[name], *meta_tensor.shape)).float()
            for name, meta_tensor in model.network.state_dict().items()
        }
        model.network.load_state_dict(weights, assign=True)
        model.network.to(select_device(settings.device))
        return model

    def _build_corpus(self, rows: Rows, commits: list[TokenizedCommit]) -> Corpus:
        features = self.metrics.transform(rows).astype(np.float32)
        return Corpus(
            [commit.select_inputs(self.input_names) for commit in commits],
            features,
            *self.vocabularies,
            self.settings.limits,
        )


class DeepJITMessage(DeepJIT):
    """DeepJIT with the commit message as its only input."""

    input_names = ("message",)


class DeepJITCode(DeepJIT):
    """DeepJIT with the changed lines as its only input."""

    input_names = ("code",)


class DeepJITCombined(DeepJIT):
    """DeepJIT with the change metrics as an additional input."""

    input_names = ("message", "code", "metrics")
    uses_reviews = True
