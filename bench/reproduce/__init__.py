"""The experiments of the two papers that unbraid builds on."""
