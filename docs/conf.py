"""Sphinx configuration of the manual."""

import fastgraph

project = "fastgraph"
release = fastgraph.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["templates"]
exclude_patterns = ["templates"]
html_theme = "furo"
html_show_copyright = False
default_role = "literal"
highlight_language = "text"
myst_heading_anchors = 4
autodoc_typehints = "none"  # The docstrings give each type in words.
autodoc_member_order = "bysource"
numpydoc_show_class_members = False
