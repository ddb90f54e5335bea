from mccf.evaluation.variants import EVERYONE, GROUP_METRICS, GROUPS, PEOPLE, GroupMetric, for_people  # noqa: F401
