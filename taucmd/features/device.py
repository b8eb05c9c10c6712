"""The queues of a device as threads, for the features that time its work."""

from taucmd.features.feature import Feature

FEATURE = Feature("device", order=12)
