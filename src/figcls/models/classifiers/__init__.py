"""Classifiers: each is fitted on named blocks of features, and gives one score a class."""
