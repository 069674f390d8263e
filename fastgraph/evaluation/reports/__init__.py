"""The base class of evaluation results, and the rendering of their figures and HTML pages."""
