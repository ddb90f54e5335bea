"""Open a model that `Model.save` wrote."""

from mccf.errors import MccfError
from mccf.migrations.models import upgrade_model
from mccf.models.artifact import from_artifact
from mccf.models.base import Model
from mccf.models.registry import METHODS, model_class
from mccf.storage.files import DamagedFile, PathLike, read_arrays


def load_model(path: PathLike, *classes: type[Model]) -> Model:
    """Open a file that `Model.save` wrote. It holds only data, and never decides what code runs.

    Parameters
    ----------
    path
        The file.
    *classes
        For a model of your own: its class, and those of any of your models inside it.

    Returns
    -------
    The fitted model.

    Raises
    ------
    MccfError
        If the file is damaged, or holds a model of a class that was not given.

    Examples
    --------
    >>> import mccf
    >>> path = getfixture("tmp_path") / "baseline.mccf"
    >>> mccf.make_model("baseline").fit("demo").save(path)
    >>> load_model(path)
    <Baseline fitted {}>
    """
    if not all(isinstance(given, type) and issubclass(given, Model) for given in classes):
        raise MccfError("After the path, give the model's class, as in load_model(path, MyModel).")
    custom_classes = {given.__name__: given for given in classes}

    def find_class(name: str, is_custom: bool) -> type[Model]:
        if not is_custom and name in METHODS:
            return model_class(name)
        if name not in custom_classes:
            raise MccfError(
                f"This file holds a model of the class {name[:60]!r}, which is not mccf's.",
                "Give that class, as in mccf.load_model(path, MyModel) or --method my_models.py:MyModel.",
            )
        return custom_classes[name]

    header, arrays = read_arrays(path, "model")
    try:
        header, arrays = upgrade_model(header, arrays)
        model = from_artifact(header, arrays, find_class)
    except (KeyError, TypeError, SyntaxError) as error:
        if classes:  # their class may have changed since, and the traceback shows where
            raise MccfError(f"{path} doesn't fit this class: {type(error).__name__}: {error}") from error
        raise DamagedFile(f"{path} is damaged: part of the model is missing.") from error
    if classes and type(model) not in classes:
        raise MccfError(f"{path} holds {model}, not {classes[0].__name__}.")
    return model
