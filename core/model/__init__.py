"""The data model: observations, context blocks, events and data-quality flags."""
