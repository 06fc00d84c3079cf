"""Predictions as rows and files."""
