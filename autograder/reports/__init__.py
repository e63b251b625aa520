"""Renderings of results: tables, sheets and pages."""
