"""Renderings of the grades: tables, pages and filled-in LMS sheets."""
