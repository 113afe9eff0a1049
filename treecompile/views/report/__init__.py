"""One self-contained HTML page about a tree."""

from treecompile.views.report.page import report_html

__all__ = ["report_html"]
