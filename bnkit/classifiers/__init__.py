"""Thin scikit-learn estimators."""
