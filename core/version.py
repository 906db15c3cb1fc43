"""The release number, in a module because package metadata is slow to read."""

VERSION = "0.2.0"
