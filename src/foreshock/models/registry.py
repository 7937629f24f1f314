"""The registry of model names. A model's module is imported only when the model is requested."""

import inspect
from annotationlib import Format
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, cast

import msgspec

from foreshock.errors import ForeshockError, make_unknown_name_error
from foreshock.models.base import Model
from foreshock.models.rows import Level

DEFAULT_MODEL = "default"
MODELS = {
    DEFAULT_MODEL: "foreshock.models.default:DefaultModel",
    "size": "foreshock.models.baselines:SizeModel",
    "random": "foreshock.models.baselines:RandomModel",
    "churn": "foreshock.models.baselines:ChurnModel",
    "nb": "foreshock.replication.terraform_study.classifiers:NaiveBayesModel",
    "lr": "foreshock.replication.terraform_study.classifiers:LogisticRegressionModel",
    "dt": "foreshock.replication.terraform_study.classifiers:DecisionTreeModel",
    "rf": "foreshock.replication.terraform_study.classifiers:RandomForestModel",
    "et": "foreshock.replication.terraform_study.classifiers:ExtraTreesModel",
    "lightgbm": "foreshock.replication.terraform_study.classifiers:LightGBMModel",
    "deepjit": "foreshock.replication.deepjit.model:DeepJIT",
    "deepjit-msg": "foreshock.replication.deepjit.model:DeepJITMessage",
    "deepjit-code": "foreshock.replication.deepjit.model:DeepJITCode",
    "deepjit-combined": "foreshock.replication.deepjit.model:DeepJITCombined",
    "jit": "foreshock.replication.deepjit.spline_regression:SplineRegressionModel",
    "dbnjit": "foreshock.replication.deepjit.belief_network:BeliefNetworkModel",
}
DEEP_EXTRA_MODULES = ("torch", "nltk")


def get_model_class(name: str) -> type[Model]:
    """Import the model class for `name`, which is a key of MODELS or has the form `module:Class`."""
    if name not in MODELS and ":" not in name:
        raise make_unknown_name_error("model", name, MODELS)
    module_name, _, class_name = MODELS.get(name, name).partition(":")
    try:
        model_class = getattr(import_module(module_name), class_name)
    except (ImportError, AttributeError, ValueError) as error:
        if name in MODELS and getattr(error, "name", None) in DEEP_EXTRA_MODULES:
            raise ForeshockError(
                f"{name} needs the `deep` extra",
                'in a checkout of foreshock, run `pip install ".[deep]"`',
            ) from error
        raise ForeshockError(
            f"cannot load the model {name}: {error}", "check the name, and that its module is on PYTHONPATH"
        ) from error
    is_model = inspect.isclass(model_class) and issubclass(model_class, Model)
    if not is_model or inspect.isabstract(model_class):
        raise ForeshockError(f"{name} is not a model", "subclass foreshock.Model, with `fit` and `predict`")
    return cast("type[Model]", model_class)


@dataclass(frozen=True)
class ModelSpec:
    """The `name`, `settings` and `seed` from which an unfitted model is built."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0

    def build_model(self, level: Level) -> Model:
        """Return a new unfitted model. Raise ForeshockError if it does not support `level`."""
        model_class = get_model_class(self.name)
        if level not in model_class.levels:
            raise ForeshockError(
                f"{self.name} does not score {level}s", f"use --level {model_class.levels[0]}"
            )
        return model_class(seed=self.seed, **self.resolve_settings())

    def resolve_settings(self) -> dict[str, Any]:
        """Return the model's defaults overridden by `settings`, each converted to its default's type."""
        defaults = get_default_settings(self.name)
        overrides = {key: _convert_setting(key, value, defaults[key]) for key, value in self.settings.items()}
        return defaults | overrides


def get_default_settings(name: str) -> dict[str, Any]:
    """Return the default value of each constructor parameter of the model `name`, except `seed`."""
    signature = inspect.signature(get_model_class(name), annotation_format=Format.FORWARDREF)
    return {
        key: parameter.default
        for key, parameter in signature.parameters.items()
        if key != "seed" and parameter.default is not parameter.empty
    }


def build_model_specs(
    names: list[str], settings: Mapping[str, Any] | None = None, seed: int = 0
) -> list[ModelSpec]:
    """Return a spec for each of `names`, with `seed` and those of `settings` that the model accepts.

    Raise ForeshockError for a setting that no model accepts.
    """
    defaults_by_model = {name: get_default_settings(name) for name in names}
    accepted_keys = {key for defaults in defaults_by_model.values() for key in defaults}
    settings = settings or {}
    for key in settings.keys() - accepted_keys:
        if not accepted_keys:
            raise ForeshockError(f"{', '.join(names)} has no settings", f"remove the setting {key!r}")
        raise make_unknown_name_error("setting", key, accepted_keys)
    return [
        ModelSpec(name, {key: value for key, value in settings.items() if key in defaults}, seed)
        for name, defaults in defaults_by_model.items()
    ]


def _convert_setting(key: str, value: Any, default: Any) -> Any:
    if default is None:
        return value
    try:
        return msgspec.convert(value, type(default), strict=False)
    except msgspec.ValidationError as error:
        raise ForeshockError(
            f"the setting {key} cannot be {value!r}", f"its default is {default!r}"
        ) from error
