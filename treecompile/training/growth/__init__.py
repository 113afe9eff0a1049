"""The one grower, and the sources of class counts that can drive it."""
