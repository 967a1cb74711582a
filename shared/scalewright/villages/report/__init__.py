"""One page on the villages' styles, and the files that go with it."""

from scalewright.villages.report.reporting import FILES, Report, report

__all__ = ["FILES", "Report", "report"]
