from mccf.evaluation.variants import Variant, original  # noqa: F401
