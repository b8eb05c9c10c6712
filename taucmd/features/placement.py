"""The CPUs that each thread may use and did use."""

from taucmd.features.feature import Feature

FEATURE = Feature("placement", is_asked=lambda measurement: True, order=1)
