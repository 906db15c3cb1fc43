"""Turns reports into text: a view builds a document, and a writer formats the document."""
