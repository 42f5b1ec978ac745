"""The release's number. The build reads it from here."""

VERSION = "2.1.0"
