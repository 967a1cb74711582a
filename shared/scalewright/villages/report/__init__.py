"""One page on the villages' styles, and the files that go with it."""

from scalewright.villages.report.reporting import FILES, Report, make_report

__all__ = ["FILES", "Report", "make_report"]
