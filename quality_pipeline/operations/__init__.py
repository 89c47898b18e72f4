"""Work that spans several packages, and one name that the settings of released projects use."""
