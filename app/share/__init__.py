"""What a reader can take away: embeds, offline files, animations, scripts and normalized tables."""
