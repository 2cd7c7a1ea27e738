"""The manual's build: sphinx-build --fail-on-warning docs site. It uses no network."""

import re
from importlib.metadata import version as installed_version

from relocus.core.settings import Settings

project = "Relocus"
release = installed_version("relocus")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
myst_heading_anchors = 3

default_role = "py:obj"
autodoc_default_options = {"members": True, "undoc-members": True, "member-order": "bysource"}
autodoc_typehints = "none"
napoleon_use_ivar = True


def _list_settings(app, what, name, obj, options, lines):
    """A setting's help is that of its flag and its tooltip."""
    if what == "class" and issubclass(obj, Settings):
        for option in obj.options():
            allowed = [f"``{word!r}``" for word in option.choices]
            allowed += ["{:,} to {:,}".format(*option.limits)] if option.limits else []
            takes = f" Takes {', '.join(allowed)}." if allowed else ""
            lines += ["", f"``{option.name}={option.default!r}``", f"    {option.help}{takes}"]


def _keep_bars(app, what, name, obj, options, lines):
    """In a docstring, |r| is an absolute value and no substitution."""
    lines[:] = [re.sub(r"\|(\w+)\|", r"\\|\1\\|", line) for line in lines]


def _tidy_signature(app, what, name, obj, options, signature, returned):
    """Hide constructors, since the functions make the results. Name a default that is callable."""
    if what == "class":
        return "", None
    return signature and re.sub(r"<(?:function|class) '?(\w+)[^>]*>", r"\1", signature), returned


def setup(app):
    app.connect("autodoc-process-docstring", _list_settings)
    app.connect("autodoc-process-docstring", _keep_bars)
    app.connect("autodoc-process-signature", _tidy_signature)
